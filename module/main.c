// SPDX-License-Identifier: GPL-2.0-only
/* ksem: named semaphores whose permits return when their holder dies. */
#include <linux/module.h>

#include "dev/device.h"
#include "gate/gate.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int __init ksem_init(void)
{
	int err;

	err = ksem_sem_init();
	if (err)
		return err;
	err = ksem_registry_init();
	if (err)
		goto exit_sem;
	err = ksem_gate_init();
	if (err)
		goto exit_registry;
	err = misc_register(&ksem_device);
	if (err)
		goto exit_gate;
	return 0;

exit_gate:
	ksem_gate_exit();
exit_registry:
	ksem_registry_exit();
exit_sem:
	ksem_sem_exit();
	return err;
}
module_init(ksem_init);

static void __exit ksem_exit(void)
{
	misc_deregister(&ksem_device);
	ksem_gate_exit();
	ksem_registry_exit();
	ksem_sem_exit();
}
module_exit(ksem_exit);

MODULE_DESCRIPTION("Named semaphores whose permits return when their holder dies");
MODULE_LICENSE("GPL");
MODULE_VERSION(KSEM_VERSION);
