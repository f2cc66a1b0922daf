/* What the stubs of a worker call. A test file defines the same names itself, so only a driver is given this text.
 * It goes in front of preprocessed C, so it has no directives. */
void ocelot_log_call(const char *function);
void ocelot_log_signed(const char *name, long value);
void ocelot_log_unsigned(const char *name, unsigned long value);
void ocelot_log_real(const char *name, double value, int digits);
void ocelot_log_pointer(const char *name, unsigned long address);
void ocelot_log_address(const char *name, unsigned long address);
void ocelot_log_read(unsigned long address, unsigned size, unsigned long value);
void ocelot_log_bytes(const char *name, const void *bytes, unsigned long size);
void ocelot_log_string(const char *name, const char *text, unsigned long longest);
void ocelot_log_formatted(const char *name, const char *format, __builtin_va_list values);
int ocelot_log_object(const char *name, const void *object, unsigned long size);
int ocelot_log_end(void);
