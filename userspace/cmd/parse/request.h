/* SPDX-License-Identifier: GPL-2.0-only */
/* NAME[:N][,NAME[:N]..] */
#ifndef CMD_PARSE_REQUEST_H
#define CMD_PARSE_REQUEST_H

#include "parse/value.h"

#define REQUEST_MAX		256

struct want {
	char name[KSEM_NAME_SIZE];
	unsigned int permits;		/* 0 if no :N was given */
};

struct request {
	size_t count;
	struct want wants[REQUEST_MAX];
};

int parse_request(const char *text, struct request *request, struct problem *problem);

#endif
