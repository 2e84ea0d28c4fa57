/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of "create" and "set". After each call, failed or not, free() .expanded. */
#ifndef CMD_PARSE_SPEC_H
#define CMD_PARSE_SPEC_H

#include "parse/settings.h"

extern const struct syntax create_syntax;

/* @syntax has the settings' options, whose result is @spec, a part of @result. */
int parse_spec(struct args *args, const struct syntax *syntax, void *result, struct sem_spec *spec);
int parse_create(struct args *args, struct sem_spec *spec);
/* Gives @config the mode that --private or --shared implies, unless it has one. */
void imply_mode(const struct args *args, struct ksem_config *config);

#endif
