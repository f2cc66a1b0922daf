/* The strict worker leaves these two to AddressSanitizer, so the linker does not wrap them. */
#ifndef OCELOT_CONFIG_H
#define OCELOT_CONFIG_H

#define __real_calloc calloc
#define __real_free free

#endif
