/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ksem driver API: take and return permits of a named semaphore from
 * another module, in the same queue as processes.
 *
 * Only ksem_client_release() may be called where the caller cannot sleep.
 */
#ifndef _LINUX_KSEM_H
#define _LINUX_KSEM_H

#include <linux/compiler.h>
#include <uapi/linux/ksem.h>

struct ksem_client;

/**
 * ksem_client_open() - start using a semaphore that exists
 * @name: the semaphore
 * @who: what "ksem who" calls the driver, 1 to 63 bytes; copied
 *
 * The semaphore's mode is not checked, and its owner, whoever that is, sets
 * the limit. Any number of threads may share the client.
 *
 * Context: Process context; may sleep.
 * Return: The client, or an ERR_PTR(): -ENOENT, -ENOMEM, -EINTR for a fatal
 * signal, or -EINVAL for a bad @name or @who, or an unowned semaphore.
 */
struct ksem_client *ksem_client_open(const char *name, const char *who);

/**
 * ksem_client_create() - start using a semaphore, creating it if need be
 * @name: the semaphore
 * @who: as for ksem_client_open()
 * @limit: the limit for a new semaphore; an existing one keeps its own
 *
 * A new semaphore is temporary, belongs to root and has mode 0660.
 *
 * Context: Process context; may sleep.
 * Return: As ksem_client_open(), or ERR_PTR(-EPERM) if a user other than root
 * has taken the name.
 */
struct ksem_client *ksem_client_create(const char *name, const char *who, unsigned int limit);

/**
 * ksem_client_close() - return all of a client's permits and free it
 * @client: the client, NULL or an ERR_PTR()
 *
 * No other call on @client may be running or follow: stop the interrupts and
 * timers that release first.
 *
 * Context: Process context; may sleep.
 */
void ksem_client_close(struct ksem_client *client);

/**
 * ksem_client_acquire() - wait for permits, interruptibly
 * @client: the client
 * @permits: how many
 *
 * Before Linux 6.1, kthread_stop() does not end the wait, so there a kernel
 * thread should loop on ksem_client_acquire_timeout().
 *
 * Context: Process context; may sleep.
 * Return: 0; -ERESTARTSYS for a signal; -ERANGE if @permits exceeds the limit;
 * -ENOBUFS if the queue is full; -EIDRM once the semaphore is removed;
 * -ECANCELED if the request was revoked; -EINVAL for no permits; or -ENOMEM.
 */
int __must_check ksem_client_acquire(struct ksem_client *client, unsigned int permits);

/**
 * ksem_client_acquire_timeout() - wait for permits, interruptibly, for a time
 * @client: the client
 * @permits: how many
 * @timeout: the longest wait, in jiffies
 *
 * Context: Process context; may sleep.
 * Return: As ksem_client_acquire(), or -ETIMEDOUT.
 */
int __must_check ksem_client_acquire_timeout(struct ksem_client *client, unsigned int permits,
					     unsigned long timeout);

/**
 * ksem_client_try_acquire() - take permits if they are free and nobody waits
 * @client: the client
 * @permits: how many
 *
 * Context: Process context; may sleep on the semaphore's mutex.
 * Return: As ksem_client_acquire(), or -EAGAIN.
 */
int __must_check ksem_client_try_acquire(struct ksem_client *client, unsigned int permits);

/**
 * ksem_client_release() - give permits back
 * @client: the client
 * @permits: how many
 *
 * Every later try or query finds them returned, and a waiter is woken to take them.
 *
 * Context: Any context but NMI.
 * Return: 0; -EINVAL for no permits; or -EPERM, changing nothing, if the
 * client holds fewer, as it does after a revoke.
 */
int ksem_client_release(struct ksem_client *client, unsigned int permits);

#endif /* _LINUX_KSEM_H */
