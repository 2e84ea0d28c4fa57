# SPDX-License-Identifier: GPL-2.0-only
# Feature tests for compat.h. Stable kernels backport, so versions say too little.

# $(call ksem-have,FEATURE,HEADER,REGEX)
ksem-have = $(shell grep -sqE '$(3)' $(srctree)/include/linux/$(2) && echo -DKSEM_HAVE_$(1))

ksem-features := \
	$(call ksem-have,BACKING_FILE,backing-file.h,backing_file_open) \
	$(call ksem-have,BACKING_USER_FILE,backing-file.h,backing_file_open.const struct file) \
	$(call ksem-have,CONST_DEVNODE,device.h,devnode..const struct device) \
	$(call ksem-have,DEFAULT_D_OP,dcache.h,set_default_d_op) \
	$(call ksem-have,F_OWNER_POINTER,fs.h,file_f_owner_allocate) \
	$(call ksem-have,HRTIMER_SETUP,hrtimer.h,hrtimer_setup_on_stack) \
	$(call ksem-have,IDMAP_OPS,fs.h,inode_permission.struct mnt_idmap) \
	$(call ksem-have,PIDFS,../uapi/linux/magic.h,PID_FS_MAGIC) \
	$(call ksem-have,VFS_MMAP,fs.h,can_mmap_file) \
	$(call ksem-have,VFS_SET_ACL,posix_acl.h,vfs_set_acl)

ccflags-y += $(ksem-features)
