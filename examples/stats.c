/* Two small functions: one has a fault, and the other a dead branch. */

int mean(const int *values, int n)
{
    int sum = 0;

    for (int i = 0; i < n; i++)
        sum += values[i];
    return sum / n;
}

char digit(int c)
{
    if ((c & 15) > 15)
        return '?';
    return (c & 15) < 10 ? '0' + (c & 15) : 'a' + (c & 15) - 10;
}
