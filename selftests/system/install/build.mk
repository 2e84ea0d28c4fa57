# SPDX-License-Identifier: GPL-2.0-only

.PHONY: test-staged test-install test-hosts

test-staged: ## a staged install and a DKMS build, with no guest
	@selftests/system/install/staged

test-install: deb stress ## install, upgrade, boot and remove ksem in a Debian guest (BOOTS)
	@selftests/system/install/system $(BOOTS)

test-hosts: guest-ready ## build, install and test on Debian 11, with musl and on Debian 13
	@TESTS="$(TESTS)" selftests/system/install/hosts
