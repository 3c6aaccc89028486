/* Sums squares on as many threads as there are processors, with a barrier after each step. */
#include <omp.h>
#include <stdio.h>

int main(void)
{
    long sum = 0;
    int threads = 0;
#pragma omp parallel
    {
#pragma omp atomic
        threads++;
        for (int step = 0; step < 50; step++) {
#pragma omp for reduction(+ : sum) schedule(dynamic, 3)
            for (int i = 1; i <= 20; i++)
                sum += (step * 20 + i) * (step * 20 + i);
        }
    }
    printf("%d %ld\n", threads, sum);
    return 0;
}
