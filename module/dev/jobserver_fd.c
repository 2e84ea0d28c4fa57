// SPDX-License-Identifier: GPL-2.0-only
/* KSEM_IOC_JOBSERVER: a descriptor from which build tools read permits. */
#include <linux/file.h>

#include "dev/dev.h"
#include "jobserver/jobserver.h"

long ksem_ioctl_jobserver(const struct ksem_call *call)
{
	struct ksem_ioc_jobserver args;
	char note[KSEM_NOTE_SIZE];
	struct file *file;
	int err, fd;

	err = ksem_args_read(call, &args, sizeof(args));
	if (err)
		return err;
	if (args.flags || args.reserved || args.priority < -KSEM_PRIORITY_MAX ||
	    args.priority > KSEM_PRIORITY_MAX)
		return -EINVAL;
	err = ksem_args_text(note, sizeof(note), args.note, args.note_len);
	if (err)
		return err;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	file = ksem_jobserver_file(call->sem, args.priority, note);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}
