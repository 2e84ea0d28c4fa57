# SPDX-License-Identifier: GPL-2.0-only
#
# Make all.have, which tells compat.h what this kernel has. Distributions and stable kernels
# backport, and a declared function need not be exported, so neither versions nor headers tell.

ksem-uses := $(src)/module/compat/uses.c
ksem-symvers := $(abspath $(objtree)/Module.symvers)
ksem-tests := $(shell sed -n 's|.*defined.TRY_\([A-Z_]*\).$$|module/compat/\1.have|p' $(ksem-uses))

# Fails if a symbol on its input is not exported, or only into a namespace. Those that start
# with "_" or "." may be the compiler's, which the linker supplies.
ksem-links = awk 'NR == FNR { known[$$2] = NF < 5; next } \
	$$NF !~ /^[_.]/ && !known[$$NF] { exit 1 }' $(ksem-symvers) -

quiet_cmd_ksem_try = TRY     $*
      cmd_ksem_try = if $(CC) $(c_flags) $(KBUILD_CFLAGS_MODULE) -DTRY_$* -c -o $@.o $< 2>$@.log && \
	$(NM) -u $@.o | $(ksem-links); then echo '$(pound)define KSEM_HAVE_$* 1'; fi >$@; rm -f $@.o

$(obj)/module/compat/all.have: $(addprefix $(obj)/,$(ksem-tests))
	$(Q)cat $^ >$@

$(addprefix $(obj)/,$(ksem-tests)): $(obj)/module/compat/%.have: $(ksem-uses) $(ksem-symvers) FORCE
	$(call if_changed,ksem_try)

$(addprefix $(obj)/,$(ksem-y)): $(obj)/module/compat/all.have
$(addprefix $(obj)/,$(ksem-y)): private ccflags-y += -include $(obj)/module/compat/all.have
targets += $(ksem-tests) module/compat/all.have
clean-files += $(ksem-tests:=.log)
