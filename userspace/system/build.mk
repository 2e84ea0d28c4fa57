# SPDX-License-Identifier: GPL-2.0-only
#
# Installing and packaging.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/ksem
# systemd looks under these two prefixes and in /etc; DKMS only in /usr/src.
BOOTDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),$(PREFIX)/lib,/etc)
UNITDIR ?= $(BOOTDIR)/systemd/system
DKMS_SOURCE := /usr/src/ksem-$(VERSION)

MODULE_FILES := Kbuild dkms.conf $(wildcard module/*.[ch] module/*/*.[ch] module/*/*.mk) \
	module/include/linux/ksem.h module/include/uapi/linux/ksem.h
MAN_PAGES := $(wildcard userspace/man/*.[1-8])

# SOURCE:DESTINATION, for install and uninstall alike.
PROGRAMS := build/bin/ksem:$(BINDIR)/ksem \
	userspace/system/keep-symvers:$(DKMS_SOURCE)/keep-symvers \
	module/compat/build:$(DKMS_SOURCE)/module/compat/build
DATA := build/lib/libksem.so.$(VERSION):$(LIBDIR)/libksem.so.$(VERSION) \
	build/lib/libksem.a:$(LIBDIR)/libksem.a \
	userspace/include/ksem.h:$(INCLUDEDIR)/ksem.h \
	module/include/uapi/linux/ksem.h:$(INCLUDEDIR)/linux/ksem.h \
	userspace/cmd/ksem.bash:$(DATADIR)/bash-completion/completions/ksem \
	userspace/system/cdi.json:$(DATADIR)/ksem/cdi.json \
	userspace/system/modules-load.conf:$(BOOTDIR)/modules-load.d/ksem.conf \
	$(foreach f,$(MAN_PAGES),$f:$(MANDIR)/man$(subst .,,$(suffix $f))/$(notdir $f)) \
	$(foreach f,$(wildcard docs/*.*),$f:$(DOCDIR)/$(notdir $f)) \
	$(foreach f,$(MODULE_FILES),$f:$(DKMS_SOURCE)/$f)
TEMPLATES := ksem.pc:$(LIBDIR)/pkgconfig/ksem.pc ksem.service:$(UNITDIR)/ksem.service \
	ksem-plug.service:$(UNITDIR)/ksem-plug.service \
	ksem-watch.service:$(UNITDIR)/ksem-watch.service \
	driver.mk:$(DATADIR)/ksem/driver.mk \
	90-ksem.rules:$(BOOTDIR)/udev/rules.d/90-ksem.rules
LINKS = libksem.so.$(VERSION):$(LIBDIR)/$(LIB_SONAME) $(LIB_SONAME):$(LIBDIR)/libksem.so

# $(call each,PAIRS,COMMAND): run COMMAND with $$from and $$to set from each pair.
each = @set -e; for pair in $1; do from=$${pair%%:*} to="$(DESTDIR)$${pair\#*:}"; $2; done
SUBSTITUTE = sed $(foreach v,VERSION PREFIX BINDIR LIBDIR INCLUDEDIR DKMS_SOURCE,-e 's|@$v@|$($v)|g')

.PHONY: install install-files uninstall uninstall-files deb rpm

install-files: userspace
	$(call each,$(PROGRAMS),install -D -m 755 $$from "$$to")
	$(call each,$(DATA),install -D -m 644 $$from "$$to")
	$(call each,$(LINKS),ln -sfn $$from "$$to")
	$(call each,$(TEMPLATES),$(SUBSTITUTE) userspace/system/$$from.in | \
		install -D -m 644 /dev/stdin "$$to")
	@test -e "$(DESTDIR)/etc/ksem.conf" || \
		install -D -m 644 userspace/system/ksem.conf "$(DESTDIR)/etc/ksem.conf"

# An edited /etc/ksem.conf is the administrator's, and stays.
uninstall-files:
	$(call each,$(PROGRAMS) $(DATA) $(LINKS) $(TEMPLATES),rm -f "$$to")
	@rm -rf "$(DESTDIR)$(DKMS_SOURCE)" "$(DESTDIR)$(DATADIR)/ksem"
	@! test -d "$(DESTDIR)$(DOCDIR)" || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(DOCDIR)"
	@! cmp -s userspace/system/ksem.conf "$(DESTDIR)/etc/ksem.conf" || \
		rm "$(DESTDIR)/etc/ksem.conf"

# With DESTDIR, only files are touched.
install: ## install everything, the module through DKMS (PREFIX, DESTDIR)
	@$(if $(DESTDIR),,userspace/system/register check)
	@$(MAKE) install-files
	@$(if $(DESTDIR),,userspace/system/register add $(VERSION))

uninstall: ## undo install
	@$(if $(DESTDIR),,userspace/system/register remove)
	@$(MAKE) uninstall-files
	@$(if $(DESTDIR),,ldconfig)

deb: ## Debian packages, in build/deb
	@debian/build-packages

# rpm's database, which a build checks its needs against, is empty where rpm manages nothing.
rpm: ## RPM packages, in build/rpm
	rm -rf build/rpm && mkdir -p build/rpm/SOURCES
	tar -czf build/rpm/SOURCES/ksem-$(VERSION).tar.gz --transform 's|^|ksem-$(VERSION)/|S' \
		Makefile $(MODULE_FILES) module/compat/build LICENSES docs userspace
	$(SUBSTITUTE) userspace/system/ksem.spec.in >build/rpm/ksem.spec
	MAKEFLAGS= rpmbuild --quiet -ba --define "_topdir $(CURDIR)/build/rpm" \
		$$(rpm -q rpm >/dev/null || echo --nodeps) build/rpm/ksem.spec
	@ls build/rpm/RPMS/*/*.rpm
