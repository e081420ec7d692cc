/* Listens on a Unix socket and on a loopback port, which it prints, and notes the first caller. */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <sys/un.h>

int main(int argc, char **argv)
{
	struct sockaddr_in port = { .sin_family = AF_INET,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_un path = { .sun_family = AF_UNIX };
	struct pollfd sockets[] = { { socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0 },
				    { socket(AF_UNIX, SOCK_STREAM, 0), POLLIN, 0 } };
	socklen_t size = sizeof(port);

	if (argc != 3) {
		puts("usage: listener SOCKET NOTE");
		return 2;
	}
	snprintf(path.sun_path, sizeof(path.sun_path), "%s", argv[1]);
	if (bind(sockets[0].fd, (struct sockaddr *)&port, size) != 0 ||
	    bind(sockets[1].fd, (struct sockaddr *)&path, sizeof(path)) != 0 ||
	    listen(sockets[0].fd, 1) != 0 || listen(sockets[1].fd, 1) != 0 ||
	    getsockname(sockets[0].fd, (struct sockaddr *)&port, &size) != 0)
		return 1;
	printf("%d\n", ntohs(port.sin_port));
	fflush(stdout);
	FILE *note = poll(sockets, 2, -1) > 0 ? fopen(argv[2], "w") : NULL;
	return note ? fclose(note) : 1;
}
