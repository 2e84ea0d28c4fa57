// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

static void check_name(const char *name)
{
	assert(matches("^" NAME_PATTERN "$", name));
}

/* The module must have no reason to refuse what passed the check of the file. */
static void check_semaphore(const struct sem_spec *spec)
{
	const struct ksem_config *config = &spec->config;
	unsigned int labels = !!*config->slots;

	check_name(spec->name);
	assert(matches("^([^,[:cntrl:] ]+(,[^,[:cntrl:] ]+)*)?$", config->slots));
	for (const char *byte = config->slots; *byte; byte++)
		labels += *byte == ',';
	assert(labels <= KSEM_SLOTS_MAX);
	assert(!labels == !(config->set & KSEM_CONFIG_SLOTS));
	assert(!(labels || spec->gpus) != !(config->set & KSEM_CONFIG_LIMIT));
	assert(labels || spec->gpus || !(config->set & (KSEM_CONFIG_PER_SLOT | KSEM_CONFIG_SIZES)));
	assert(count_labels(config->sizes) < 2 || spec->gpus || count_labels(config->sizes) == labels);
	assert(!*config->sizes || config->per_slot <= 1);
	assert(spec->unowned ? !labels : !(config->set & KSEM_CONFIG_INITIAL));
	assert((uint64_t)labels * config->per_slot + config->limit <= KSEM_LIMIT_MAX);
	assert(config->initial <= config->limit && config->mode <= 0777);
}

static void check_gate(const struct gate_spec *spec)
{
	check_name(spec->name);
	check_name(spec->semaphore);
	assert(*spec->device && spec->block <= KSEM_GATE_BLOCK_NEVER);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = copy_text(data, size);
	struct conf_reader reader;
	unsigned int line = 0;

	conf_start(&reader, text, size);
	for (;;) {
		struct problem problem = { };
		struct conf_entry entry;
		int found = conf_next(&reader, &entry, &problem);

		if (!found)
			break;
		assert(entry.line > line && entry.line <= size);
		line = entry.line;
		if (found < 0) {
			assert(*problem.text);
			continue;
		}
		if (entry.kind == ENTRY_GATE)
			check_gate(&entry.gate);
		else if (entry.kind == ENTRY_DRAIN)
			check_name(entry.drain.name);
		else
			check_semaphore(&entry.sem);
		free(entry.owned);
	}
	free(text);
	return 0;
}
