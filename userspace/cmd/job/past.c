// SPDX-License-Identifier: GPL-2.0-only
/* journalctl finds the entries, with the caller's own rights, and gives them in its export format. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/past.h"
#include "output/say.h"
#include "output/times.h"
#include "output/users.h"
#include "sem/open.h"

#define VALUE_MAX	16384
#define FIRST_USER	1000
#define USEC_MAX	(SECONDS_MAX * 1000000)
#define ASK_FOR_ACCESS	"have root add this user to the group systemd-journal"

enum {
	REALTIME, UID, JOB, ID, HOLDS, COMMAND, DIRECTORY, NOTE, OUTPUT, WAIT, RUN, STATUS, SIGNO, CAUSE,
	KILLER, FAILED, NR_FIELDS
};

static const char *const field_names[NR_FIELDS] = {
	"__REALTIME_TIMESTAMP", "_UID", "KSEM_JOB", "KSEM_ID", "KSEM_HOLDS", "KSEM_COMMAND",
	"KSEM_DIRECTORY", "KSEM_NOTE", "KSEM_OUTPUT", "KSEM_WAIT_USEC", "KSEM_RUN_USEC", "KSEM_STATUS",
	"KSEM_SIGNAL", "KSEM_CAUSE", "KSEM_KILLER", "KSEM_FAILED",
};

struct entry {
	char values[NR_FIELDS][VALUE_MAX];
	struct past_job job;
};

/* Local time. What @text leaves out is today's date, or midnight. */
static bool read_date(const char *text, uint64_t *ns)
{
	static const char *const formats[] = {
		"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R", "%Y-%m-%d", "%T", "%R",
	};
	bool yesterday = !strcasecmp(text, "yesterday");
	time_t now = time(NULL), then;

	if (yesterday || !strcasecmp(text, "today"))
		text = "00:00";
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *end;
		struct tm date;

		localtime_r(&now, &date);
		date = (struct tm){ .tm_year = date.tm_year, .tm_mon = date.tm_mon, .tm_mday = date.tm_mday };
		end = strptime(text, formats[i], &date);
		if (!end || *end)
			continue;
		date.tm_isdst = -1;
		/* In the morning, 22:00 is last night's. */
		if (yesterday || (formats[i][1] != 'Y' && mktime(&date) > now))
			date.tm_mday--;
		date.tm_isdst = -1;
		then = mktime(&date);
		*ns = MIN((uint64_t)MAX(then, 0), (uint64_t)UINT32_MAX) * NS_PER_SECOND;
		return true;
	}
	return false;
}

static int take_since(const struct given *given)
{
	uint64_t *since_ns = given->field, ago_ns;

	if (read_date(given->text, since_ns))
		return 0;
	if (parse_duration(given->what, given->text, &ago_ns, given->problem))
		return refuse(given->problem, "--since must be such as %s, not " QUOTED,
			      "12h, 7d, today, yesterday, 22:00 or '2026-12-01 08:00'", given->text);
	*since_ns = date_ns() - MIN(ago_ns, date_ns());
	return 0;
}

const struct opt past_options[] = {
	{ "since", 0, "TIME", "jobs that ended since then: 12h, yesterday, 2026-12-01",
	  .take = take_since, FIELD(struct past_query, since_ns, uint64_t) },
	{ "user", 0, "USER", "only this user's; a name or a number", TEXT(struct past_query, user) },
	PRIVATE_ROW("each NAME is the caller's own"),
	{ }
};

void past_match(struct past_query *query, const char *format, ...)
{
	va_list ap;

	query->matches = must(reallocarray(query->matches, query->nr_matches + 1, sizeof(char *)));
	va_start(ap, format);
	if (vasprintf(&query->matches[query->nr_matches++], format, ap) < 0)
		must(NULL);
	va_end(ap);
}

int past_select(struct past_query *query, const struct args *args)
{
	uid_t uid;

	if (query->user && resolve_user("--user", query->user, &uid))
		return EXIT_FAILURE;
	if (query->user)
		past_match(query, "_UID=%u", uid);
	for (int i = 0; i < args->count; i++) {
		args->words[i] = (char *)resolve_name(args, args->words[i]);
		if (!args->words[i])
			return EXIT_FAILURE;
		past_match(query, "KSEM_NAME=%s", args->words[i]);
	}
	return EXIT_SUCCESS;
}

void past_query_free(struct past_query *query)
{
	while (query->nr_matches)
		free(query->matches[--query->nr_matches]);
	free(query->matches);
}

static uint64_t number(const char *text, uint64_t most)
{
	uint64_t value = strtoull(text, NULL, 10);

	return MIN(value, most);
}

/* NAME:PERMITS:MILLIONTHS:SLOTS, with spaces between. */
static void cut_holds(struct past_job *job, char *text)
{
	for (char *item; (item = strsep(&text, " ")) && job->nr_holds < REQUEST_MAX;) {
		char *name = strsep(&item, ":"), *permits = strsep(&item, ":"), *devices = strsep(&item, ":");

		if (item)
			job->holds[job->nr_holds++] = (struct past_hold){
				name, item, number(permits, KSEM_LIMIT_MAX),
				number(devices, KSEM_LIMIT_MAX * 1000000ULL) / 1e6,
			};
	}
}

static void fill_job(struct entry *entry)
{
	char (*values)[VALUE_MAX] = entry->values;
	struct past_job *job = &entry->job;

	job->uid = number(values[UID], NO_USER);
	job->ended_ns = number(values[REALTIME], UINT64_MAX / 1000) * 1000;
	job->id = number(values[JOB], UINT64_MAX);
	job->wait_ns = number(values[WAIT], USEC_MAX) * 1000;
	job->run_ns = MIN(number(values[RUN], USEC_MAX) * 1000, job->ended_ns);
	job->ending = (struct ending){
		.status = number(values[SIGNO], NSIG - 1) ?: number(values[STATUS], 255) << 8,
		.uid = *values[KILLER] ? number(values[KILLER], NO_USER) : NO_USER,
	};
	for (int cause = 0; cause < NR_CAUSES; cause++)
		if (!strcmp(values[CAUSE], cause_names[cause]))
			job->ending.cause = cause;
	job->failed = number(values[FAILED], 1);
	job->command = values[COMMAND];
	job->directory = values[DIRECTORY];
	job->note = values[NOTE];
	job->output = values[OUTPUT];
	cut_holds(job, values[HOLDS]);
}

/* Reads bytes until @stop or a newline, or if @stop is EOF exactly @size. Returns what ended them. */
static int read_text(FILE *in, int stop, uint64_t size, char text[VALUE_MAX])
{
	size_t length = 0;
	int byte;

	while ((byte = getc_unlocked(in)) != EOF && (stop == EOF ? size-- : byte != stop && byte != '\n'))
		if (length < VALUE_MAX - 1)
			text[length++] = byte;
	text[length] = '\0';
	return byte;
}

/* Each field is NAME=VALUE on a line, or NAME on a line, a length and the value. */
static bool read_entry(FILE *in, struct entry *entry)
{
	char name[VALUE_MAX], unknown[VALUE_MAX];
	int end;

	for (int field = 0; field < NR_FIELDS; field++)
		*entry->values[field] = '\0';
	entry->job.nr_ids = 0;
	entry->job.nr_holds = 0;
	while ((end = read_text(in, '=', 0, name)) != EOF && *name) {
		uint64_t size = 0;
		int field = 0;

		while (field < NR_FIELDS && strcmp(name, field_names[field]))
			field++;
		if (end != '=' && !fread(&size, sizeof(size), 1, in))
			return false;
		read_text(in, end == '=' ? '\n' : EOF, le64toh(size),
			  field < NR_FIELDS ? entry->values[field] : unknown);
		if (field == ID && entry->job.nr_ids < REQUEST_MAX)
			entry->job.ids[entry->job.nr_ids++] = number(entry->values[ID], UINT64_MAX);
	}
	return end != EOF;
}

/* Returns 0 or an error. */
static int start_journalctl(const struct past_query *query, int output, int errors, pid_t *pid)
{
	struct past_query words = { };
	posix_spawn_file_actions_t actions;
	int error;

	past_match(&words, "journalctl");
	past_match(&words, "--quiet");
	past_match(&words, "--no-pager");
	past_match(&words, "--output=export");
	for (int field = UID; field < NR_FIELDS; field++)
		past_match(&words, "--output-fields=%s", field_names[field]);
	if (query->since_ns)
		past_match(&words, "--since=@%" PRIu64 ".%06u", (uint64_t)(query->since_ns / NS_PER_SECOND),
			   (unsigned int)(query->since_ns % NS_PER_SECOND / 1000));
	if (query->last)
		past_match(&words, "--lines=%u", query->last);
	past_match(&words, JOB_MESSAGE_ID);
	for (size_t i = 0; i < query->nr_matches; i++)
		past_match(&words, "%s", query->matches[i]);
	words.matches = must(reallocarray(words.matches, words.nr_matches + 1, sizeof(char *)));
	words.matches[words.nr_matches] = NULL;

	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	error = posix_spawnp(pid, *words.matches, &actions, NULL, words.matches, environ);
	posix_spawn_file_actions_destroy(&actions);
	past_query_free(&words);
	return error;
}

static bool can_read(const char *pattern)
{
	bool can = false;
	glob_t files;

	if (glob(pattern, 0, NULL, &files))
		return false;
	for (size_t i = 0; i < files.gl_pathc; i++)
		can |= !access(files.gl_pathv[i], R_OK);
	globfree(&files);
	return can;
}

/* Nothing was found. Could anything have been? */
static int explain_empty(void)
{
	if (access(JOURNAL_SOCKET, F_OK))
		return say("no job is recorded here, as there is no systemd journal (" JOURNAL_SOCKET ")");
	if (can_read("/var/log/journal/*/system.journal") || can_read("/run/log/journal/*/system.journal"))
		return EXIT_SUCCESS;
	if (!getuid())
		return say("the journal stores nothing that can be read here; see Storage= in journald.conf(5)");
	if (access("/var/log/journal", F_OK))
		return say("the journal is only in memory, where users cannot read their own jobs; have root create /var/log/journal and run 'journalctl --flush'");
	if (getuid() < FIRST_USER)
		return say("a system user's jobs are in the system's journal; " ASK_FOR_ACCESS);
	return EXIT_SUCCESS;
}

static int check_journalctl(pid_t pid, int errors, bool found)
{
	char text[200] = "";
	int status = 0;

	waitpid(pid, &status, 0);
	if (!found && explain_empty())
		return EXIT_FAILURE;
	/* A user who has never logged anything has no file yet. */
	if (!status || (pread(errors, text, sizeof(text) - 1, 0) > 0 && strstr(text, "No journal files")))
		return EXIT_SUCCESS;
	return say("journalctl failed: %.*s", (int)strcspn(text, "\n"), text);
}

int read_past(const struct past_query *query, void (*each)(const struct past_job *job, void *data),
	      void *data)
{
	int ends[2], status, errors = memfd_create("errors", MFD_CLOEXEC);
	struct entry *entry;
	bool found = false;
	pid_t pid;
	FILE *in;

	if (errors < 0 || pipe2(ends, O_CLOEXEC))
		return say("cannot read the journal: %s", strerror(errno));
	status = start_journalctl(query, ends[1], errors, &pid);
	close(ends[1]);
	in = must(fdopen(ends[0], "r"));
	entry = must(malloc(sizeof(*entry)));
	while (read_entry(in, entry)) {
		fill_job(entry);
		if (*entry->values[UID])
			each(&entry->job, data);
		found = true;
	}
	free(entry);
	fclose(in);
	if (!status)
		status = check_journalctl(pid, errors, found);
	else if (access(JOURNAL_SOCKET, F_OK))
		status = explain_empty();
	else
		status = say("cannot run journalctl, which reads the record of jobs: %s", strerror(status));
	close(errors);
	return status;
}
