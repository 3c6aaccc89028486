/* Solves a Sudoku by backtracking, always at the square with the fewest candidates.
 *
 *     mipsel-linux-gnu-gcc -O2 -g -o sudoku sudoku.c
 *     qsim --profile sudoku.qprof ./sudoku
 *     qsim list sudoku.qprof candidates
 *
 * The profile shows that most of the time goes into working out the same candidates again. An
 * argument gives another puzzle: 81 characters, with a dot for each empty square. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { BOX = 3, SIDE = BOX * BOX, SQUARES = SIDE * SIDE, ALL_DIGITS = 0x3fe };

static const char default_puzzle[] =
    ".468..3...........1...425....9.75..26......3....3...87.8..3......2...69....9.....";

static int board[SIDE][SIDE];
static long guesses;

/* The digits that a square may take, as a set of bits. */
static unsigned candidates(int row, int column)
{
    int top = row - row % BOX, left = column - column % BOX;
    unsigned used = 0;
    for (int i = 0; i < SIDE; i++) {
        used |= 1U << board[row][i];
        used |= 1U << board[i][column];
        used |= 1U << board[top + i / BOX][left + i % BOX];
    }
    return ALL_DIGITS & ~used;
}

/* The empty square with the fewest candidates, or -1 if the board is full. */
static int tightest_square(void)
{
    int best = -1, fewest = SIDE + 1;
    for (int square = 0; square < SQUARES && fewest > 1; square++) {
        if (board[square / SIDE][square % SIDE])
            continue;
        int count = __builtin_popcount(candidates(square / SIDE, square % SIDE));
        if (count < fewest) {
            fewest = count;
            best = square;
        }
    }
    return best;
}

static bool solve(void)
{
    int square = tightest_square();
    if (square < 0)
        return true;
    int row = square / SIDE, column = square % SIDE;
    for (unsigned digits = candidates(row, column); digits; digits &= digits - 1) {
        board[row][column] = __builtin_ctz(digits);
        guesses++;
        if (solve())
            return true;
    }
    board[row][column] = 0;
    return false;
}

static bool set_up(const char *puzzle)
{
    if (strlen(puzzle) != SQUARES || strspn(puzzle, ".123456789") != SQUARES)
        return false;
    for (int square = 0; square < SQUARES; square++) {
        if (puzzle[square] == '.')
            continue;
        int row = square / SIDE, column = square % SIDE, digit = puzzle[square] - '0';
        if (!(candidates(row, column) & 1U << digit))
            return false;
        board[row][column] = digit;
    }
    return true;
}

int main(int argc, char **argv)
{
    if (!set_up(argc > 1 ? argv[1] : default_puzzle)) {
        fputs("a puzzle is 81 digits and dots, with no digit twice in a row, column or box\n",
              stderr);
        return 2;
    }
    if (!solve()) {
        puts("no solution");
        return 1;
    }
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            printf("%d%c", board[row][column], column == SIDE - 1 ? '\n' : ' ');
    printf("solved in %ld guesses\n", guesses);
    return 0;
}
