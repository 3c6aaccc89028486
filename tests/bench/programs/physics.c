/* The benchmark's floating-point program: gravity, heat flow, a Fourier transform and a linear
 * system, on seeded data. The argument is the number of rounds. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { BODIES = 48, AXES = 3, GRID = 64, SAMPLES = 2048, UNKNOWNS = 56, STEPS = 10 };

static double uniform(void)
{
    static uint32_t state = 20240229;
    state = state * 1664525 + 1013904223;
    return state / (double)UINT32_MAX;
}

struct body {
    double mass, place[AXES], speed[AXES];
};

static void attract(struct body *a, struct body *b, double time)
{
    double apart[AXES], square = 0.01; /* softened, so that close bodies stay finite */
    for (int k = 0; k < AXES; k++) {
        apart[k] = b->place[k] - a->place[k];
        square += apart[k] * apart[k];
    }
    double pull = time / (square * sqrt(square));
    for (int k = 0; k < AXES; k++) {
        a->speed[k] += apart[k] * b->mass * pull;
        b->speed[k] -= apart[k] * a->mass * pull;
    }
}

static double gravity(void)
{
    const double time = 0.001;
    struct body bodies[BODIES];
    for (int i = 0; i < BODIES; i++) {
        bodies[i] = (struct body){.mass = uniform()};
        for (int k = 0; k < AXES; k++)
            bodies[i].place[k] = uniform();
    }
    for (int step = 0; step < STEPS; step++)
        for (int i = 0; i < BODIES; i++) {
            for (int j = i + 1; j < BODIES; j++)
                attract(&bodies[i], &bodies[j], time);
            for (int k = 0; k < AXES; k++)
                bodies[i].place[k] += bodies[i].speed[k] * time;
        }
    return bodies[0].place[0];
}

static float heat(void)
{
    static float plate[GRID][GRID];
    for (int i = 0; i < GRID; i++)
        for (int j = 0; j < GRID; j++)
            plate[i][j] = (float)uniform();
    for (int step = 0; step < 2 * STEPS; step++)
        for (int i = 1; i < GRID - 1; i++)
            for (int j = 1; j < GRID - 1; j++)
                plate[i][j] =
                    (plate[i - 1][j] + plate[i + 1][j] + plate[i][j - 1] + plate[i][j + 1]) / 4;
    return plate[GRID / 2][GRID / 2];
}

/* Decimation in frequency, which leaves the bins in bit-reversed order. */
static double spectrum_peak(void)
{
    static double re[SAMPLES], im[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        re[i] = sin(i * 0.3) * exp(-i / (double)SAMPLES) + uniform() - 0.5;
        im[i] = 0;
    }
    for (int half = SAMPLES / 2; half > 0; half /= 2)
        for (int k = 0; k < half; k++) {
            double c = cos(M_PI * k / half), s = -sin(M_PI * k / half);
            for (int i = k; i < SAMPLES; i += 2 * half) {
                double x = re[i] - re[i + half], y = im[i] - im[i + half];
                re[i] += re[i + half];
                im[i] += im[i + half];
                re[i + half] = x * c - y * s;
                im[i + half] = x * s + y * c;
            }
        }
    double peak = 0;
    for (int i = 0; i < SAMPLES; i++)
        peak = fmax(peak, sqrt(re[i] * re[i] + im[i] * im[i]));
    return peak;
}

/* Gauss-Jordan elimination. The matrix is diagonally dominant, so it needs no pivoting. */
static double first_unknown(void)
{
    static double rows[UNKNOWNS][UNKNOWNS + 1];
    for (int i = 0; i < UNKNOWNS; i++)
        for (int j = 0; j <= UNKNOWNS; j++)
            rows[i][j] = uniform() + (i == j ? UNKNOWNS : 0);
    for (int pivot = 0; pivot < UNKNOWNS; pivot++)
        for (int i = 0; i < UNKNOWNS; i++) {
            double factor = rows[i][pivot] / rows[pivot][pivot];
            for (int j = pivot; i != pivot && j <= UNKNOWNS; j++)
                rows[i][j] -= factor * rows[pivot][j];
        }
    return rows[0][UNKNOWNS] / rows[0][0];
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 0) : 1;
    for (long round = 0; round < rounds; round++) {
        printf("%a", gravity());
        printf(" %a", heat());
        printf(" %a", spectrum_peak());
        printf(" %a\n", first_unknown());
    }
    return 0;
}
