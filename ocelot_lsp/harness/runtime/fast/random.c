#include "random.h"

INTERNAL_DATA struct generator generator;

void seed_random(uint64_t seed)
{
    generator.state = seed;
    generator.left = 0;
}

/* The generator is SplitMix64. */
__attribute__((noinline)) void draw_ahead(void)
{
    for (size_t i = 0; i < COUNT(generator.drawn); i += 2) {
        generator.state += 0x9E3779B97F4A7C15u;
        uint64_t word = generator.state;
        word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9u;
        word = (word ^ (word >> 27)) * 0x94D049BB133111EBu;
        word ^= word >> 31;
        generator.drawn[i] = (uint32_t)word;
        generator.drawn[i + 1] = word >> 32;
    }
    generator.left = COUNT(generator.drawn);
}
