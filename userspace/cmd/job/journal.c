// SPDX-License-Identifier: GPL-2.0-only
/*
 * This is the journal's native protocol, one datagram for an entry. libsystemd would send the same,
 * but would wait for a journal that is stuck, and cannot be linked into the static command. The
 * journal itself adds the sender's uid, and keeps each user's entries from the others.
 */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/detach.h"
#include "job/journal.h"
#include "job/process.h"
#include "output/say.h"
#include "output/users.h"
#include "sem/await.h"

#define VALUE_MAX	8192
#define MILLION		1000000ULL
#define PLAIN_BYTES	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

const char *const cause_names[NR_CAUSES] = {
	[CAUSE_NONE] = "",
	[CAUSE_SIGNAL] = "signal",
	[CAUSE_KILL] = "kill",
	[CAUSE_LIMIT] = "time-limit",
	[CAUSE_ENCLOSING] = "enclosing-job",
	[CAUSE_KSEM_KILLED] = "ksem-killed",
	[CAUSE_TIMEOUT] = "timed-out",
	[CAUSE_CANCELLED] = "cancelled",
	[CAUSE_REFUSED] = "refused",
};

/* With its length before it, a value may have any bytes. A long one is cut, and ends in "..". */
static void put_field(FILE *out, const char *name, const char *value)
{
	size_t length = strnlen(value ?: "", VALUE_MAX);
	const char *rest = length && value[length] ? ".." : "";
	uint64_t size = htole64(length + strlen(rest));

	if (!length)
		return;
	fprintf(out, "%s\n", name);
	fwrite(&size, sizeof(size), 1, out);
	fprintf(out, "%.*s%s\n", (int)length, value, rest);
}

/* As it could be typed to a shell again, to free(). */
static char *quote_words(char **words)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (; *words && ftell(out) <= VALUE_MAX; words++) {
		const char *quote = **words && !(*words)[strspn(*words, PLAIN_BYTES)] ? "" : "'";

		fputs(quote, out);
		for (const char *byte = *words; *byte; byte++) {
			if (*byte == '\'')
				fputs("'\\'", out);
			fputc(*byte, out);
		}
		fprintf(out, "%s%s", quote, words[1] ? " " : "");
	}
	fclose(out);
	return must(text);
}

static uint64_t count_parts(const struct ksem_claim *claim, const char *labels, uint64_t need)
{
	struct ksem_slot_info **slots = ksem_list_slots(claim->sem);
	uint64_t millionths = 0;

	for (size_t i = 1; slots && slots[i]; i++)
		if (slots[i]->size && has_item(labels, slots[i]->label))
			millionths += (double)MILLION * need / slots[i]->size;
	ksem_free(slots);
	return millionths;
}

/* In millionths. A permit without a slot is one device. */
static uint64_t count_devices(const struct wait *wait, size_t index, const char *labels)
{
	const struct ksem_claim *claim = &wait->claims[index];
	struct ksem_info *info;
	unsigned int per_slot;

	/* The hold that it runs under has its own entry. */
	if (wait->grants[index].borrowed)
		return 0;
	if (wait->choices[index].need)
		return count_parts(claim, labels, wait->choices[index].need);
	info = labels ? ksem_get_info(claim->sem) : NULL;
	per_slot = info ? info->per_slot : 1;
	ksem_free(info);
	return MILLION * claim->permits / MAX(per_slot, 1U);
}

static void put_claims(FILE *out, const struct wait *wait)
{
	uint64_t id = wait->detach ? wait->detach->id : 0;
	char *holds;
	size_t size;
	FILE *list = must(open_memstream(&holds, &size));

	for (size_t i = 0; i < wait->count; i++) {
		const char *name = ksem_name(wait->claims[i].sem);
		char *labels = join_labels(&wait->claims[i], 1);

		fprintf(out, "KSEM_NAME=%s\n", name);
		if (wait->grants[i].id && !wait->grants[i].borrowed) {
			fprintf(out, "KSEM_ID=%" PRIu64 "\n", wait->grants[i].id);
			id = id ?: wait->grants[i].id;
		}
		fprintf(list, "%s%s:%u:%" PRIu64 ":%s", i ? " " : "", name, wait->claims[i].permits,
			count_devices(wait, i, labels), labels ?: "");
		free(labels);
	}
	fclose(list);
	put_field(out, "KSEM_HOLDS", must(holds));
	free(holds);
	if (id)
		fprintf(out, "KSEM_JOB=%" PRIu64 "\nKSEM_ID=%" PRIu64 "\n", id, id);
}

void record_begin(struct record *record, const struct wait *wait, char **command)
{
	char *directory, *line;
	FILE *out;

	*record = (struct record){ .started_ns = now_ns(), .is_reservation = !command };
	if (access(JOURNAL_SOCKET, F_OK))
		return;
	out = must(open_memstream(&record->fields, &record->size));
	directory = getcwd(NULL, 0);
	line = command ? quote_words(command) : NULL;
	fputs(JOB_MESSAGE_ID "\nPRIORITY=6\nSYSLOG_IDENTIFIER=ksem-run\n", out);
	put_claims(out, wait);
	put_field(out, "KSEM_COMMAND", line ?: RESERVATION_NAME);
	put_field(out, "KSEM_DIRECTORY", directory);
	put_field(out, "KSEM_NOTE", wait->note);
	put_field(out, "KSEM_OUTPUT", wait->detach ? wait->detach->output : NULL);
	fprintf(out, "KSEM_WAIT_USEC=%" PRIu64 "\n", wait->waited_ns / 1000);
	fclose(out);
	/* A message may be forwarded to other logs, so it has no arguments. */
	record->title = format_text("%s: %.80s", ksem_name(wait->claims->sem),
				    command ? basename(*command) : RESERVATION_NAME);
	free(line);
	free(directory);
}

static char *describe_status(int status)
{
	if (!WIFSIGNALED(status))
		return status ? format_text("exit %d", WEXITSTATUS(status)) : format_text("ok");
	if (signal_name(WTERMSIG(status)))
		return format_text("SIG%s", signal_name(WTERMSIG(status)));
	return format_text("signal %d", WTERMSIG(status));
}

char *describe_ending(const struct ending *ending)
{
	if (ending->uid != NO_USER)
		return format_text("killed by %s", user_name(ending->uid));
	if (ending->cause == CAUSE_NONE || ending->cause == CAUSE_SIGNAL)
		return describe_status(ending->status);
	return format_text("%s", cause_names[ending->cause]);
}

static bool send_entry(int fd, const char *entry, size_t size, int flags)
{
	static const struct sockaddr_un journal = { AF_UNIX, JOURNAL_SOCKET };

	return sendto(fd, entry, size, flags | MSG_NOSIGNAL, (const struct sockaddr *)&journal,
		      sizeof(journal)) >= 0;
}

/* From an orphan, which nobody takes for a part of the job. */
static void send_later(int fd, const char *entry, size_t size)
{
	struct timeval patience = { .tv_sec = JOURNAL_PATIENCE };
	sigset_t none;
	pid_t child;

	prctl(PR_SET_CHILD_SUBREAPER, 0);
	child = fork();
	if (child > 0)
		waitpid(child, NULL, 0);
	if (child)
		return;
	close_all_but(&fd, 1);
	setsid();
	prctl(PR_SET_NAME, "(journal)");
	if (fork())
		_exit(EXIT_SUCCESS);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	_exit(!send_entry(fd, entry, size, 0));
}

static void deliver(const char *entry, size_t size)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && !send_entry(fd, entry, size, MSG_DONTWAIT) && errno == EAGAIN)
		send_later(fd, entry, size);
	close(fd);
}

static bool is_failure(const struct record *record, const struct ending *ending)
{
	if (record->is_reservation)
		return ending->cause == CAUSE_KILL;
	return ending->status || (ending->cause != CAUSE_NONE && ending->cause != CAUSE_SIGNAL);
}

void record_end(const struct record *record, const struct ending *ending)
{
	struct ending nameless = { ending->status, ending->cause, NO_USER };
	char *entry, *result, *message;
	size_t size;
	FILE *out;

	if (!record->fields)
		return;
	out = must(open_memstream(&entry, &size));
	fwrite(record->fields, 1, record->size, out);
	/* To look up a user's name could take long, and the permits are still held. */
	result = describe_ending(&nameless);
	message = format_text("%s: %s", record->title, result);
	put_field(out, "MESSAGE", message);
	put_field(out, "KSEM_CAUSE", cause_names[ending->cause]);
	if (ending->cause < CAUSE_TIMEOUT)
		fprintf(out, "KSEM_RUN_USEC=%" PRIu64 "\n", (now_ns() - record->started_ns) / 1000);
	if (WIFSIGNALED(ending->status))
		fprintf(out, "KSEM_SIGNAL=%d\n", WTERMSIG(ending->status));
	else
		fprintf(out, "KSEM_STATUS=%d\n", WEXITSTATUS(ending->status));
	if (ending->uid != NO_USER)
		fprintf(out, "KSEM_KILLER=%u\n", ending->uid);
	fprintf(out, "KSEM_FAILED=%d\n", is_failure(record, ending));
	fclose(out);
	deliver(must(entry), size);
	free(entry);
	free(message);
	free(result);
}
