# SPDX-License-Identifier: GPL-2.0-only
ksem_version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)

obj-m := ksem.o
ksem-sources := $(wildcard $(src)/module/*.c $(foreach d,core dev gate,$(src)/module/$d/*.c))
ksem-y := $(patsubst $(src)/%.c,%.o,$(sort $(ksem-sources)))

ccflags-y += -I$(src)/module/include -I$(src)/module -DKSEM_VERSION='"$(ksem_version)"'

include $(src)/module/features/features.mk
