// SPDX-License-Identifier: GPL-2.0-only
/* ksem: named semaphores whose permits return when their holder dies. */
#include <linux/module.h>

#include "dev/dev.h"
#include "gate/gate.h"

static int __init ksem_init(void)
{
	int err;

	err = ksem_holder_init();
	if (err)
		return err;
	err = ksem_names_init();
	if (err)
		goto exit_holder;
	err = ksem_sem_init();
	if (err)
		goto exit_names;
	err = ksem_gate_init();
	if (err)
		goto exit_sem;
	err = misc_register(&ksem_device);
	if (err)
		goto exit_gate;
	return 0;

exit_gate:
	ksem_gate_exit();
exit_sem:
	ksem_sem_exit();
exit_names:
	ksem_names_exit();
exit_holder:
	ksem_holder_exit();
	return err;
}
module_init(ksem_init);

static void __exit ksem_exit(void)
{
	misc_deregister(&ksem_device);
	ksem_gate_exit();
	ksem_names_empty();
	ksem_sem_exit();
	ksem_inherit_exit();
	ksem_names_exit();
	ksem_holder_exit();
}
module_exit(ksem_exit);

MODULE_DESCRIPTION("Named semaphores whose permits return when their holder dies");
MODULE_LICENSE("GPL");
MODULE_VERSION(KSEM_VERSION);
