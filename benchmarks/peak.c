/* Print the billions of multiply-adds a second that the convolution's instructions could do here,
 * if they never waited for a load or a store. kernels.py builds this for each variant. */
#include <stdio.h>
#include <time.h>

#include "convolve.h"
#include "products.h"

#define CHAINS 12 /* independent sums, which hide the instructions' latency */
#define ROUNDS 200000
#define TRIES 20

int main(void)
{
    static uint8_t levels[LC_STEP];
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        lc_sums weights = {0}, sums[CHAINS] = {0};
        __asm__ volatile("" : : "r"(levels) : "memory");
        const clock_t start = clock();
        for (int round = 0; round < ROUNDS; round++) {
            LC_UNROLL
            for (int chain = 0; chain < CHAINS; chain++) {
                lc_partial part = {0};
                if (LC_DOT_PRODUCT) /* it needs no partial sums */
                    part = (lc_partial)sums[chain], sums[chain] = (lc_sums){0};
                LC_UNROLL
                for (int step = 0; step < LC_STRETCH; step++) {
                    __asm__ volatile("" : "+v"(weights)); /* so that no product is reused */
                    part = lc_add_products(part, (const int8_t *)&weights, levels);
                }
                sums[chain] += lc_widened(part);
                __asm__ volatile("" : "+v"(sums[chain]));
            }
        }
        const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
        const double rate = 1e-9 * ROUNDS * CHAINS * LC_STRETCH * LC_STEP * LC_LANES / seconds;
        best = rate > best ? rate : best;
    }
    printf("%.0f\n", best);
}
