/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of compat.h that the files which the tests compile on the host need too. */
#ifndef _KSEM_COMPAT_RBTREE_H
#define _KSEM_COMPAT_RBTREE_H

#include <linux/rbtree.h>

#if defined(__KERNEL__) && !defined(KSEM_HAVE_CONST_LIST_SORT)
#include <linux/list_sort.h>

/* In Linux 5.11, 5.12 and early 5.10, the comparison's arguments are not const. */
#define list_sort(data, list, compare) list_sort(data, list, (void *)(compare))
#endif

#if defined(__KERNEL__) && !defined(KSEM_HAVE_RB_ADD)
static inline void rb_add(struct rb_node *node, struct rb_root *root,
			  bool (*less)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **at = &root->rb_node, *above = NULL;

	for (; *at; at = less(node, above) ? &above->rb_left : &above->rb_right)
		above = *at;
	rb_link_node(node, above, at);
	rb_insert_color(node, root);
}

static inline struct rb_node *rb_find(const void *key, const struct rb_root *root,
				      int (*compare)(const void *, const struct rb_node *))
{
	struct rb_node *node = root->rb_node;
	int side;

	while (node && (side = compare(key, node)))
		node = side < 0 ? node->rb_left : node->rb_right;
	return node;
}

static inline struct rb_node *rb_find_add(struct rb_node *node, struct rb_root *root,
					  int (*compare)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **at = &root->rb_node, *above = NULL;
	int side;

	for (; *at; at = side < 0 ? &above->rb_left : &above->rb_right) {
		above = *at;
		side = compare(node, above);
		if (!side)
			return above;
	}
	rb_link_node(node, above, at);
	rb_insert_color(node, root);
	return NULL;
}
#endif

#endif /* _KSEM_COMPAT_RBTREE_H */
