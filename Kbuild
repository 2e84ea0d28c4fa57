# SPDX-License-Identifier: GPL-2.0-only
ksem_version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)

ifneq ($(filter 3.% 4.% $(foreach n,0 1 2 3 4 5 6 7 8 9,5.$n.%),$(KERNELVERSION)),)
$(error ksem needs Linux 5.10 or later, and these are the headers of $(KERNELVERSION))
endif

# Each of these parts can be left out, as in: make module CONFIG_KSEM_GATES=n
CONFIG_KSEM_GATES ?= y
CONFIG_KSEM_INHERIT ?= y
CONFIG_KSEM_JOBSERVER ?= y
CONFIG_KSEM_WATCH ?= y
# Where a 64-bit exchange takes a lock, it cannot be shared with a process.
CONFIG_KSEM_CACHE ?= $(if $(CONFIG_GENERIC_ATOMIC64),n,y)

ksem-in = $(patsubst %,module/$1/%.o,$2)

obj-m := ksem.o
ksem-y := module/main.o module/driver_api.o
ksem-y += $(call ksem-in,core,access count hold holder manage names pending queue request sem)
ksem-y += $(call ksem-in,policy,forecast policy rate sizes slots)
ksem-y += $(call ksem-in,options,drain job labels options orphans place settings share time_limit)
ksem-y += $(call ksem-in,dev,acquire args ask handle keep_fd manage query records request_fd who)

# Some of those are compiled as one.
ksem-inlined := $(shell sed -n 's|^.include "\(.*\)\.c"$$|module/\1.o|p' $(src)/module/inlined.c)
ksem-y := $(filter-out $(ksem-inlined),$(ksem-y)) module/inlined.o

ksem-CACHE := $(call ksem-in,options,cache turn)
ksem-INHERIT := $(call ksem-in,options,inherit inherit_fork)
ksem-JOBSERVER := $(call ksem-in,jobserver,fifo reader tokens balance) \
	module/dev/jobserver_fd.o
ksem-WATCH := $(call ksem-in,options,event watch) module/dev/watch_fd.o
ksem-GATES := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/module/gate/*.c))) \
	module/dev/gates.o

ksem-parts := $(foreach part,CACHE GATES INHERIT JOBSERVER WATCH, \
	$(if $(filter y,$(CONFIG_KSEM_$(part))),$(part)))
ksem-y += $(foreach part,$(ksem-parts),$(ksem-$(part)))

ccflags-y += -I$(src)/module/include -I$(src)/module -DKSEM_VERSION='"$(ksem_version)"'
ccflags-y += $(ksem-parts:%=-DCONFIG_KSEM_%=1)

include $(src)/module/compat/features.mk
