/* Makes a socket, which it connects to nothing, by another ABI's number for that system call. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define I386_SOCKET 359L
#define X32_BIT 0x40000000L

/* Returns the call's result. Exits, or crashes, if this machine cannot make the call. */
static long make_socket(const char *abi)
{
#ifdef __x86_64__
	long result = 0;

	if (strcmp(abi, "x32") == 0)
		return syscall(X32_BIT | SYS_socket, AF_UNIX, SOCK_STREAM, 0);
	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(I386_SOCKET), "b"(AF_UNIX), "c"(SOCK_STREAM), "d"(0)
			 : "r8", "r9", "r10", "r11", "memory");
	return result;
#else
	printf("no %s here\n", abi);
	exit(1);
#endif
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		puts("usage: foreign_call i386|x32");
		return 2;
	}
	printf("the kernel answered %ld\n", make_socket(argv[1]));
	return 0;
}
