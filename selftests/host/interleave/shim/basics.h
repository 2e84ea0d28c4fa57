/* SPDX-License-Identifier: GPL-2.0-only */
/* What makes no difference to the order of events. */

extern bool config_preempt_rt;
#define IS_ENABLED(option) enabled_##option
#define enabled_CONFIG_PREEMPT_RT config_preempt_rt
#define enabled_CONFIG_PROVE_LOCKING true
#define enabled_CONFIG_KSEM_INHERIT true

#define __init
#define __exit
#define module_param_named(...)
#define MODULE_PARM_DESC(...)
#define EXPORT_SYMBOL_GPL(symbol)

extern int module_refs;
#define THIS_MODULE NULL
#define __module_get(module) (module_refs++)
#define module_put(module) (module_refs--)

#define WARN_ON_ONCE(condition) CHECK(!(condition), AT("a warning"))
#define ERESTARTSYS 512
#define ERR_CAST(pointer) ((void *)(pointer))

#define U32_MAX UINT32_MAX
#define U64_MAX UINT64_MAX
#define S64_MIN INT64_MIN
#define BIT(number) (1UL << (number))
#define ALIGN(value, to) (((value) + (to) - 1) / (to) * (to))
#define IS_ALIGNED(value, to) (!((value) % (to)))
#define min3(a, b, c) min(min(a, b), c)
#define swap(a, b) ({ typeof(a) swapped = (a); (a) = (b); (b) = swapped; })
#define check_mul_overflow __builtin_mul_overflow
#define array_index_nospec(index, size) (index)
#define data_race(expression) (expression)
#define struct_size(pointer, member, count) (sizeof(*(pointer)) + (count) * sizeof(*(pointer)->member))
#define sizeof_field(type, member) sizeof(((type *)0)->member)
#define list_is_first(node, head) ((node)->prev == (head))
#define list_rotate_to_front(node, head) list_move_tail(head, node)

#define GFP_KERNEL 0
#define GFP_KERNEL_ACCOUNT 0
#define kzalloc(size, flags) state_alloc(this_task, size)
#define kmalloc kzalloc
#define kvmalloc kzalloc
#define kvzalloc kzalloc
#define kvmalloc_array(count, size, flags) kzalloc((count) * (size), flags)
#define kstrdup(text, flags) strcpy(kzalloc(strlen(text) + 1, flags), text)
#define kfree state_free
#define kvfree state_free
/* A cache is its objects' size. */
#define KMEM_CACHE(type, flags) ((struct kmem_cache *)sizeof(struct type))
#define kmem_cache_zalloc(cache, flags) kzalloc((size_t)(cache), flags)
#define kmem_cache_free(cache, object) kfree(object)
#define kmem_cache_destroy(cache) ((void)(cache))

/* A page is its address. */
extern int pinned_pages;
#define PAGE_SIZE 4096UL
#define offset_in_page(address) ((address) % PAGE_SIZE)
#define pin_user_pages_fast(address, count, flags, page) \
	(*(page) = (void *)((address) & -PAGE_SIZE), pinned_pages++, 1)
#define unpin_user_page(page) (pinned_pages--)
#define PageAnon(page) true
#define set_page_dirty(page) ((void)0)
#define kmap_local_page(page) ((void *)(page))
#define kunmap_local(address) ((void)0)

#define u64_to_user_ptr(value) ((void *)(uintptr_t)(value))
#define copy_from_user(to, from, size) (memcpy(to, from, size), 0)
#define copy_to_user copy_from_user
#define pagefault_disable() ((void)0)
#define pagefault_enable() ((void)0)
#define user_write_access_begin(to, size) true
#define user_write_access_end() ((void)0)
#define unsafe_put_user(value, to, fault) (*(to) = (value))
#define unsafe_copy_to_user(to, from, size, fault) memcpy(to, from, size)
#define clear_user(to, size) (memset(to, 0, size), 0)

static inline int copy_struct_from_user(void *to, size_t size, const void *from, size_t given)
{
	memcpy(memset(to, 0, size), from, min(size, given));
	return 0;
}

static inline const void *memchr_inv(const void *start, char value, size_t size)
{
	for (const char *byte = start; size--; byte++) {
		if (*byte != value)
			return byte;
	}
	return NULL;
}

#define strscpy strscpy_pad
static inline long strscpy_pad(char *to, const char *from, size_t size)
{
	size_t length = strnlen(from, size - 1);

	memcpy(memset(to, 0, size), from, length);
	return from[length] ? -E2BIG : (long)length;
}

/* A hash table has one chain, and the names' indexes one entry. */
#define DEFINE_HASHTABLE(table, bits) struct hlist_head table
#define hash_add(table, node, key) hlist_add_head(node, &(table))
#define hash_del hlist_del_init
#define hash_for_each_possible(table, entry, member, key) \
	hlist_for_each_entry(entry, &(table), member)

struct rhash_head {};
struct rhashtable {
	char *only;
};

struct rhashtable_params {
	size_t key_offset, key_len, head_offset;
	bool automatic_shrinking;
};

#define rhashtable_init(table, params) 0
#define rhashtable_destroy(table) CHECK(!(table)->only, "a name is left")
#define rhashtable_insert_fast(table, head, params) \
	((table)->only = (char *)(head) - (params).head_offset, 0)
#define rhashtable_remove_fast(table, head, params) ((table)->only = NULL)
#define rhashtable_lookup_fast(table, key, params) ((void *)(table)->only)

#define DEFINE_XARRAY_ALLOC(array) void *array
#define xa_alloc(array, index, entry, limit, flags) (*(array) = (entry), 0)
#define xa_erase(array, index) (*(array) = NULL)
#define xa_find(array, index, last, filter) (*(index) ? NULL : *(array))
#define xa_destroy(array) ((void)0)
