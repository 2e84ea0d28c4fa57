// SPDX-License-Identifier: GPL-2.0-only
// A C++ program on the shared library: an exception must release a guard.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <unistd.h>

#include <ksem.h>

static unsigned int held(ksem *sem)
{
	std::unique_ptr<ksem_info, decltype(&ksem_free)> info(ksem_get_info(sem), ksem_free);

	return info->held;
}

int main()
{
	std::string name = "ksem-selftest." + std::to_string(getpid()) + ".c++";
	unsigned int flags = KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_TEMPORARY;
	ksem_config config = {};

	config.set = KSEM_CONFIG_LIMIT;
	config.limit = 3;
	std::unique_ptr<ksem, decltype(&ksem_close)> sem(
		ksem_open_with(name.c_str(), flags, &config), ksem_close);
	if (!sem) {
		std::perror(name.c_str());
		return 1;
	}
	try {
		KSEM_GUARD(guard, sem.get(), 2);

		throw std::runtime_error(std::to_string(held(sem.get())));
	} catch (const std::runtime_error &error) {
		std::printf("held %s at the throw and %u at the catch\n", error.what(),
			    held(sem.get()));
	}
}
