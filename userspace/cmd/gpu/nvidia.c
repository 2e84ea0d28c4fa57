// SPDX-License-Identifier: GPL-2.0-only
/* NVIDIA's cards, from nvidia-smi, which numbers them by their PCI addresses. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/cards.h"

/* It takes seconds for each card that the driver has yet to start, and for ever for a hung one. */
#define PATIENCE_SECONDS	60

/* Returns an errno. */
static int start_query(pid_t *pid, int output)
{
	static char *const words[] = {
		"nvidia-smi", "--query-gpu=index,uuid,memory.total", "--format=csv,noheader,nounits",
		NULL
	};
	posix_spawn_file_actions_t actions;
	int error;

	posix_spawn_file_actions_init(&actions);
	error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ?:
		posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) ?:
		posix_spawnp(pid, words[0], &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* False if the end does not come in time, or does not fit. */
static bool read_to_end(int fd, char *text, size_t size)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN };
	ssize_t got = 1;

	for (; got > 0 && size > 1 && poll(&ready, 1, PATIENCE_SECONDS * 1000) > 0; size -= got) {
		got = read(fd, text, size - 1);
		text += got > 0 ? got : 0;
	}
	*text = '\0';
	return !got;
}

static int query(char *answer, size_t size, struct problem *problem)
{
	int ends[2], error, status = 0;
	bool whole;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return refuse(problem, "cannot run nvidia-smi: %s", strerror(errno));
	error = start_query(&pid, ends[1]);
	close(ends[1]);
	whole = !error && read_to_end(ends[0], answer, size);
	close(ends[0]);
	/* One that hangs in the driver would not die, so it is not waited for. */
	if (!error && !whole)
		kill(pid, SIGKILL);
	else if (!error)
		waitpid(pid, &status, 0);

	if (error)
		refuse(problem, "cannot run nvidia-smi: %s", strerror(error));
	else if (!whole)
		refuse(problem, "nvidia-smi does not finish");
	else if (status)
		refuse(problem, "nvidia-smi fails: %.*s", (int)strcspn(answer, "\r\n"), answer);
	errno = error;
	return whole && !status ? 0 : -1;
}

/* "0, GPU-5d3f.., 81559". The memory is in MiB, or is a remark such as [N/A]. */
static bool read_line(struct cards *cards, const char *line)
{
	unsigned int number, mib = 0;
	char id[CARD_ID_SIZE + 1];
	struct card *card;

	if (sscanf(line, "%9u , %48[^, ] , %8u", &number, id, &mib) < 2 || number != cards->count ||
	    strncmp(id, UUID_START, strlen(UUID_START)))
		return false;
	card = add_card(cards, id);
	if (card)
		card->size = (uint64_t)mib << 20;
	return card;
}

static int find(struct cards *cards, struct problem *problem)
{
	char answer[16384], *rest;

	if (query(answer, sizeof(answer), problem))
		return -1;
	for (char *line = strtok_r(answer, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
		/* Such as one about a corrupted infoROM. */
		if (!strncmp(line, "WARNING", strlen("WARNING")))
			continue;
		if (cards->count == CARDS_MAX)
			return refuse(problem, "nvidia-smi lists more than %d cards", CARDS_MAX);
		if (!read_line(cards, line))
			return refuse(problem, "nvidia-smi says " QUOTED " where card %u should be", line,
				      cards->count);
	}
	return cards->count ? 0 : refuse(problem, "nvidia-smi lists no card");
}

/* A container has the nodes of its own cards only. */
static bool sees_all(unsigned int count)
{
	glob_t nodes = { };
	bool all = !glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &nodes) && nodes.gl_pathc >= count;

	globfree(&nodes);
	return all;
}

const struct vendor nvidia = { "nvidia", { "CUDA_VISIBLE_DEVICES" }, find, sees_all };
