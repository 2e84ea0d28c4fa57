// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands/gate.h"
#include "gate/apply.h"
#include "gate/class.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/text.h"

struct change {
	const char *what;
	char *has, *wanted;
};

static char *timeout_text(uint64_t ns)
{
	return ns ? format_text("%.9gs", (double)ns / NS_PER_SECOND) : format_text("none");
}

static char *text_or_none(const char *text)
{
	return format_text("%s", text && *text ? text : "none");
}

static char *block_text(unsigned int block)
{
	return text_or_none(block < ARRAY_SIZE(block_names) ? block_names[block] : "unknown");
}

static char *yes_or_no(bool value)
{
	return text_or_none(value ? "yes" : "no");
}

static void print_changes(const struct ksem_gate *gate, const struct gate_spec *spec,
			  const struct ksem_gate_options *options, bool same_device)
{
	struct change changes[] = {
		{ "semaphore", text_or_none(gate->semaphore), text_or_none(spec->semaphore) },
		{ "device", text_or_none(gate->flags & KSEM_GATE_UNPLUGGED ? "unplugged" : gate->device),
		  text_or_none(same_device ? gate->device : spec->device) },
		{ "in-place", yes_or_no(gate->flags & KSEM_GATE_COVERING), yes_or_no(true) },
		{ "block", block_text(gate->block), block_text(options->block) },
		{ "timeout", timeout_text(gate->wait_ns), timeout_text(options->wait_ns) },
		{ "share", text_or_none(share_name(gate->flags)),
		  text_or_none(share_name(options->flags)) },
		{ "slot", text_or_none(gate->slot), text_or_none(options->slot) },
		{ "other-slots", text_or_none(other_slots_name(gate->flags)),
		  text_or_none(other_slots_name(options->flags)) },
		{ "pass", text_or_none(gate->pass), text_or_none(options->pass) },
	};

	for (struct change *change = changes; change < changes + ARRAY_SIZE(changes); change++) {
		if (strcmp(change->has, change->wanted)) {
			printf("gate %s: %s ", spec->name, change->what);
			put_printable(change->has, stdout);
			fputs(" -> ", stdout);
			put_printable(change->wanted, stdout);
			putchar('\n');
		}
		free(change->has);
		free(change->wanted);
	}
}

int apply_gate(const struct gate_spec *spec, bool dry_run)
{
	struct ksem_gate **gates, **gate;
	struct stat device = { };
	struct gate_terms terms;
	int status;

	if (stat(spec->device, &device) && errno == ENOENT) {
		say("warning: gate %s: %s is absent; 'ksem gate plug' adds the gate once it is there",
		    spec->name, spec->device);
		return EXIT_SUCCESS;
	}
	gates = ksem_gate_list();
	if (!gates)
		return explain(NULL, errno);
	for (gate = gates; *gate && strcmp((*gate)->name, spec->name); gate++)
		;
	status = dry_run ? EXIT_SUCCESS : add_gate(spec);
	choose_terms(spec, &terms);
	if (!status && *gate)
		print_changes(*gate, spec, &terms.options, is_node((*gate)->device, &device));
	else if (!status)
		printf("gate %s: added\n", spec->name);
	ksem_free(gates);
	return status;
}
