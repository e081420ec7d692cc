/* Asks for two locks on standard input, and prints what each call returns. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

int main(void)
{
	struct flock whole_file = { .l_type = F_WRLCK };

	printf("flock %d, ", flock(STDIN_FILENO, LOCK_EX | LOCK_NB));
	printf("fcntl %d\n", fcntl(STDIN_FILENO, F_SETLK, &whole_file));
	return 0;
}
