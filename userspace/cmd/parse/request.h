/* SPDX-License-Identifier: GPL-2.0-only */
/* NAME[:N][=PATTERN[|PATTERN..]], joined by commas */
#ifndef CMD_PARSE_REQUEST_H
#define CMD_PARSE_REQUEST_H

#include "parse/value.h"

#define REQUEST_MAX		256

struct want {
	char name[KSEM_NAME_SIZE];
	unsigned int permits;		/* of all its terms; 0 if it has one, with no :N */
};

/* One item of the request. Several have the same name if they ask for different kinds of slot. */
struct term {
	size_t want;
	unsigned int permits;		/* 0 if no :N was given */
	const char *patterns;		/* in the text */
	size_t length;			/* of those; 0 for any slot */
};

struct request {
	size_t count, nr_terms;
	struct want wants[REQUEST_MAX];
	struct term terms[REQUEST_MAX];
};

#define for_each_term(each, request) \
	for (const struct term *each = (request)->terms; each < (request)->terms + (request)->nr_terms; each++)

int parse_request(const char *text, struct request *request, struct problem *problem);

#endif
