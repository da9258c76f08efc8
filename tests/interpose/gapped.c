/* A library that is linked with megabytes between its code and its data. */
int before_the_gap(void)
{
	return 0;
}
