/* Branches and addresses that depend on floating-point results. */
#include "bare.h"

enum { SIZE = 8, BINS = 16, MAX_STEPS = 30 };

static double matrix[SIZE][SIZE], square[SIZE][SIZE];
static float bins[BINS];

OPAQUE static int escape_time(double x, double y)
{
    double re = 0, im = 0;
    int steps = 0;
    for (; steps < MAX_STEPS && re * re + im * im <= 4; steps++) {
        double next = re * re - im * im + x;
        im = 2 * re * im + y;
        re = next;
    }
    return steps;
}

OPAQUE static float root(float value)
{
    float guess = value + 1;
    while (guess * guess - value > 0.001F)
        guess = (guess + value / guess) / 2;
    return guess;
}

int main(void)
{
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            matrix[i][j] = 1.0 / escape_time(i * 0.3 - 2, j * 0.15);
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) {
            for (int k = 0; k < SIZE; k++)
                square[i][j] += matrix[i][k] * matrix[k][j];
            bins[(int)(square[i][j] * 100) % BINS] += root((float)square[i][j]);
        }
    int fullest = 0;
    for (int i = 1; i < BINS; i++)
        fullest = bins[i] > bins[fullest] ? i : fullest;
    return fullest;
}
