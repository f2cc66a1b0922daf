/* Lets a program for an ATmega1284P print through simavr, and ends the simulation when its main returns. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdio.h>

static int send_character(char character, FILE *stream)
{
    (void)stream;
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = character;
    return 0;
}

static FILE serial = FDEV_SETUP_STREAM(send_character, NULL, _FDEV_SETUP_WRITE);

__attribute__((constructor)) static void start(void)
{
    UCSR0B = 1 << TXEN0;
    stdout = &serial;
}

__attribute__((destructor)) static void stop(void)
{
    cli();
    sleep_mode();
}
