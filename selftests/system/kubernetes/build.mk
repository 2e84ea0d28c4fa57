# SPDX-License-Identifier: GPL-2.0-only

.PHONY: test-kubernetes

test-kubernetes: ## the Kubernetes recipe, with kubelet and containerd in a guest
	@selftests/guest/prepare demo
	@selftests/system/kubernetes/get-node
	@$(MAKE) -s userspace static build/kselftest
	@selftests/guest/boot -k $(KERNEL) selftests/system/kubernetes/pods
