# SPDX-License-Identifier: GPL-2.0-only

.PHONY: lint
lint: ## style and static checks, of everything or of FILES
	@SKIP="$(SKIP)" selftests/host/lint/run $(FILES)
