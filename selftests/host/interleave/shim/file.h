/* SPDX-License-Identifier: GPL-2.0-only */
/* Files, each with one descriptor in one process. */

typedef unsigned int __poll_t;
typedef void *fl_owner_t;
struct inode;
struct seq_file;

#define O_RDONLY 0
#define EPOLLIN 1
#define EPOLLPRI 2
#define EPOLLRDNORM 64
#define MISC_DYNAMIC_MINOR 0
#define compat_ptr_ioctl NULL
#define nonseekable_open(inode, file) 0
#define seq_printf(...) ((void)0)
#define fget(fd) NULL

struct file {
	const struct file_operations *f_op;
	void *private_data;
};

struct poll_table_struct {
	struct wait_queue_entry entry;
	struct wait_queue_head *head;
	struct task_struct *task;
	bool triggered;
};

struct file_operations {
	void *owner, *compat_ioctl;
	int (*open)(struct inode *inode, struct file *file);
	int (*flush)(struct file *file, fl_owner_t id);
	int (*release)(struct inode *inode, struct file *file);
	long (*unlocked_ioctl)(struct file *file, unsigned int cmd, unsigned long arg);
	__poll_t (*poll)(struct file *file, struct poll_table_struct *table);
	void (*show_fdinfo)(struct seq_file *m, struct file *file);
};

struct miscdevice {
	int minor, mode;
	const char *name;
	const struct file_operations *fops;
};

struct file *anon_inode_getfile(const char *name, const struct file_operations *fops, void *data,
				int flags);
void fput(struct file *file);
int shim_unused_fd(void);
void fd_install(int fd, struct file *file);
void poll_wait(struct file *file, struct wait_queue_head *head, struct poll_table_struct *table);
#define get_unused_fd_flags(flags) shim_unused_fd()
#define put_unused_fd(fd) ((void)0)
