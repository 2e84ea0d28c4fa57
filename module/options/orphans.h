/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_ORPHANS_H
#define _KSEM_ORPHANS_H

#include "options/share.h"

void ksem_orphans_check(struct ksem_share *share);

#endif /* _KSEM_ORPHANS_H */
