/* The number of equal sides, or 0 if these make no triangle. */
int triangle(int a, int b, int c)
{
    if (a + b <= c || b + c <= a || a + c <= b)
        return 0;
    if (a == b && b == c)
        return 3;
    return a == b || b == c || a == c ? 2 : 1;
}
