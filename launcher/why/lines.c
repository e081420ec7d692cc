#include "launcher/why/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_BYTES (128 * 1024)

struct stream {
	line_visitor *visit;
	void *context;
	long number;
	long order;
	bool skipping; /* the rest of a line that was too long */
};

static void visit_text(struct stream *stream, char *text, size_t length)
{
	if (!length || stream->skipping)
		return;
	if (length > MAX_LINE_BYTES)
		length = MAX_LINE_BYTES;
	text[length] = '\0';
	stream->visit(stream->context,
		      &(struct log_line){ text, length, stream->number, stream->order++ });
}

/* Visits each whole line before `end`, and returns the start of the last, unfinished one. */
static char *visit_lines(struct stream *stream, char *text, char *end)
{
	*end = '\0';
	for (;;) {
		size_t length = strcspn(text, "\r\n");

		if (text + length == end)
			return text;
		bool is_last = text[length] == '\n';

		visit_text(stream, text, length);
		stream->skipping = false;
		stream->number += is_last;
		text += length + 1;
	}
}

bool lines_read(int descriptor, line_visitor *visit, void *context)
{
	struct stream stream = { visit, context, .number = 1 };
	char buffer[BUFFER_BYTES + 1];
	size_t kept = 0;

	for (;;) {
		ssize_t count = read(descriptor, buffer + kept, sizeof(buffer) - 1 - kept);

		if (count < 0 && errno == EINTR)
			continue;
		if (count <= 0) {
			visit_text(&stream, buffer, kept);
			return count == 0;
		}
		char *end = buffer + kept + count;
		char *rest = visit_lines(&stream, buffer, end);

		kept = (size_t)(end - rest);
		if (kept > MAX_LINE_BYTES) {
			visit_text(&stream, rest, kept);
			stream.skipping = true;
			kept = 0;
		}
		memmove(buffer, rest, kept);
	}
}
