#include "launcher/why/speaker.h"

#include <ctype.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

#define MAX_FOREIGN_PREFIX 120 /* that another tool puts before PyTorch's */

static const char *skip_colours(const char *at)
{
	while (at[0] == '\033' && at[1] == '[') {
		at += 2 + strspn(at + 2, "0123456789;");
		at += *at != '\0';
	}
	return at;
}

/* The number between `before` and `after`, if the text at `*at` is so. Moves past them then. */
static bool scan_prefix(const char **at, const char *before, const char *after, long *number)
{
	const char *digits = text_after(*at, before);

	if (!digits || !isdigit((unsigned char)*digits))
		return false;
	long value = number_scan(&digits, LIMIT_GPUS);
	const char *rest = text_after(digits, after);

	if (!rest)
		return false;
	*number = value;
	*at = rest;
	return true;
}

/* The last one counts, since torchrun may put the local rank first in the same form. */
static void read_rank(const char *at, struct speaker *speaker)
{
	const char *bracket = strchr(at, '[');

	for (; bracket && bracket - at < MAX_FOREIGN_PREFIX; bracket = strchr(bracket + 1, '[')) {
		const char *rest = bracket;

		if (scan_prefix(&rest, "[rank", "]:", &speaker->rank))
			speaker->body = skip_colours(rest + (*rest == ' '));
		else if (speaker->rank != UNKNOWN)
			return;
	}
}

/* "host:pid:thread [gpu] file:line NCCL WARN". */
static void read_nccl(const char *line, struct speaker *speaker)
{
	const char *warning = strchr(line, 'W') ? strstr(line, " NCCL WARN ") : NULL;
	const char *gpu = warning ? memrchr(line, '[', (size_t)(warning - line)) : NULL;
	const char *host = gpu;
	long pid = 0;

	if (!gpu || gpu == line || !scan_prefix(&gpu, "[", "] ", &speaker->gpu))
		return;
	for (host--; host > line && host[-1] != ' ';)
		host--;
	if (!node_scan(&host, speaker->node) || !scan_prefix(&host, ":", ":", &pid))
		speaker->node[0] = '\0';
}

void speaker_read(const char *line, struct speaker *speaker)
{
	const char *at = skip_colours(text_or_else(text_after(line, BYTE_ORDER_MARK), line));
	const char *label = at;

	speaker->task = speaker->rank = speaker->gpu = UNKNOWN;
	speaker->node[0] = '\0';
	while (*label == ' ')
		label++;
	if (scan_prefix(&label, "", ": ", &speaker->task))
		at = label;
	speaker->under_torchrun = scan_prefix(&at, "[default", "]:", &speaker->gpu);
	speaker->body = skip_colours(at);
	read_rank(speaker->body, speaker);
	read_nccl(speaker->body, speaker);
}
