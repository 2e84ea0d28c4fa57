# SPDX-License-Identifier: GPL-2.0-only

.PHONY: test-staged test-install

test-staged: ## a staged install and a DKMS build, with no guest
	@selftests/install/staged

test-install: deb ## install, boot and remove ksem in a Debian guest with systemd
	@selftests/install/system
