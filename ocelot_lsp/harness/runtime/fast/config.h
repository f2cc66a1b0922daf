/* The fast worker's memory is at fixed addresses, so that the same seed gives the same search. */
#ifndef OCELOT_CONFIG_H
#define OCELOT_CONFIG_H

#define SHARED_ADDRESS 0x2000000000          /* within the smallest address space of a 64-bit Linux */
#define STACK_ADDRESS ((void *)0x2100000000) /* code may seed a hash with the address of a local */

/* The heap lies far from those two, so that no wild index into a block reaches them. */
#ifdef __aarch64__
#define ARENA_ADDRESS ((void *)0x5000000000) /* a kernel for Arm may have addresses of only 39 bits */
#else
#define ARENA_ADDRESS ((void *)0x200000000000)
#endif

#endif
