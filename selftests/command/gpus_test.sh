#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Sizes and needs, a variable that is already set, and pools of GPUs. There are no real cards:
# stand-ins print what nvidia-smi and sysfs would.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"
# shellcheck source=selftests/command/recipe.sh
. "$(dirname "$0")/recipe.sh"

G=$((1 << 30))
A=GPU-aaaaaaaa-0000-1111-2222-333333333333 B=${A//a/b} C=${A//a/c}
RECIPES=gpus.md
unset CUDA_VISIBLE_DEVICES

four_cards() {
	ok ksem create "$S" --slots 0-3 --size 80G,80gb,24GiB,24g --mode 0666
}

# cards 'UUID, MIB'..: what nvidia-smi finds; with none, its driver is missing.
cards() {
	local number=0 card

	for card; do echo "$((number++)), $card"; done >cards
	program nvidia-smi "cd $PWD; case \$1 in --query-compute-apps=gpu_uuid,pid) exec cat apps ;;
		--query-gpu=index,uuid,memory.total) [ ! -s cards ] || exec cat cards ;; esac
		echo 'NVIDIA-SMI has failed'; exit 9"
	PATH=$PWD:$PATH
}

three_cards() {
	cards "$A, 81559" "$B, 81559" "$C, 24564"
}

# gets VALUES OPTION..: the job's CUDA_VISIBLE_DEVICES and KSEM_SLOTS.
gets() {
	prints "${1// /$'\n'}" ksem run -n "${@:2}" printenv CUDA_VISIBLE_DEVICES KSEM_SLOTS
}

test_needs_take_the_tightest_fit_and_are_shown() {
	local told=(printenv KSEM_SLOTS KSEM_AMOUNT KSEM_FRACTION)

	four_cards
	start exec ksem watch "$S"
	await is_watching "$job"
	log=$job.log
	hold --need 18G "$S"
	prints $'2\n'$((6 * G))$'\n0.250000' as "$ALICE" ksem run --need 6G "$S" "${told[@]}"
	prints $'3\n'$((24 * G))$'\n1.000000' ksem run "$S" "${told[@]}"
	prints $'0,1\n'$((40 * G))$'\n0.500000' ksem run --need 40G "$S:2" "${told[@]}"
	ok ksem slots -no slot,size,used,free,amount "$S"
	contains "$(tr -s ' ' <<<"$out")" '2 24G 18G 6G 18G' '3 24G 0 24G'
	prints "$((18 * G)) $((24 * G)) $((18 * G)) $((6 * G))" ksem who -rno amount,size,used,free "$S"
	ok ksem metrics
	contains "$out" "ksem_slot_free{name=\"$S\",slot=\"2\"} $((6 * G))" \
		"ksem_slot_size{name=\"$S\",slot=\"0\"} $((80 * G))"
	await grep -qF '[2] 6G of 24G (24G used, 0 free)' "$log"
	ok ksem set "$S" --per-user 1 -w 0
	expect 75 ksem set "$S" --size 16G -w 0
}

test_what_cannot_be_met_says_why() {
	four_cards
	refuses 125 'more than the largest slot, 80G' ksem run --need 81G "$S" true
	refuses 125 'only 2 that it may have are that large' ksem run --need 40G "$S:3" true
	refuses 125 'would be that many bytes' ksem run --need 20 "$S" true
	refuses 125 'such as 20G' ksem run --need 0.5 "$S" true
	refuses 2 '3 sizes for 4 slots' ksem create "$S.x" --slots 0-3 --size 1,2,3
	refuses 2 'not both' ksem create "$S.x" --slots 0-3 --size 1G --per-slot 2
	refuses 1 'a new one needs --size' ksem set "$S" --slots 0-4
	four_cards
	ok ksem set "$S" --size none
	refuses 125 'it has no sizes' ksem run --need 1G "$S" true
}

test_sizes_and_rotation_come_from_the_file() {
	ok ksem apply - <<<"create $S --slots 0-15 --size 288GB --rotate"
	shows "$S" size,rotate '288G yes'
	prints 0 ksem acquire --pid $BASHPID --need 287G "$S"
	prints 0 ksem acquire --pid $BASHPID --need 1G "$S"
	ok ksem release --pid $BASHPID --slot 0 --need 287G "$S"
	prints $G ksem who -rno amount "$S"
	ok ksem release --pid $BASHPID "$S"
	prints 1 ksem run "$S" printenv KSEM_SLOTS
	prints "$S: size 288G -> none"$'\n'"$S: rotate yes -> no" ksem apply - <<<"create $S --slots 0-15"
}

test_a_variable_that_is_set_narrows_the_choice() {
	local env=(--env CUDA_VISIBLE_DEVICES) inner

	four_cards
	inner=(ksem run -n "${env[@]}" "$S")
	export CUDA_VISIBLE_DEVICES='1, 0,7'
	prints $'0\nPCI_BUS_ID' "${inner[@]}" printenv CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER
	gets '1 1' "${env[@]}" "$S" "${inner[@]}"
	gets '0 0' "${env[@]}" "$S" ksem run --reentrant "${env[@]}" "$S"
	refuses 125 'add --reentrant' ksem run "${env[@]}" "$S:2" env CUDA_VISIBLE_DEVICES=1 \
		"${inner[@]}" true
	refuses 125 'does not fit the slots' ksem run "${env[@]}" --slot 3 "$S" true
	CUDA_VISIBLE_DEVICES=$A refuses 125 'names none of its slots' "${inner[@]}" true
	CUDA_VISIBLE_DEVICES='' refuses 125 'names none of its slots' "${inner[@]}" true
	ok ksem drain "$S" 1
	CUDA_VISIBLE_DEVICES=1 expect 75 "${inner[@]}" true
}

test_a_reentrant_job_has_the_enclosing_part() {
	four_cards
	prints 0.500000 ksem run --need 12G "$S" ksem run --reentrant "$S" printenv KSEM_FRACTION
	refuses 125 'more than the enclosing job' ksem run --need 12G "$S" \
		ksem run --reentrant --need 13G "$S" true
}

test_nvidia_cards_are_found_and_keep_their_labels() {
	three_cards
	ok ksem create "$S" --gpus
	shows "$S" slots,size '0,1,2 81559M,81559M,24564M'
	gets "$C 2" "$S"
	CUDA_VISIBLE_DEVICES=${B:0:10} gets "$B 1" "$S"
	refuses 125 '79.6G (81559M)' ksem run --need 80G "$S" true
	# A container that has one card, and then a machine that has lost one.
	cards "$B, 81559"
	gets "$B 1" "$S"
	CUDA_VISIBLE_DEVICES=0 gets '0 1' --env CUDA_VISIBLE_DEVICES "$S"
	cards "$B, 81559" "$C, 24564"
	ok ksem set "$S" --gpus
	prints "1 $B"$'\n'"2 $C" ksem slots -rno slot,gpu "$S"
	cards 'GPU-$(x), 1'
	refuses 1 'where card 0 should be' ksem create "$S.x" --gpus
}

test_a_driver_may_load_late() {
	cards
	refuses 1 'NVIDIA-SMI has failed' ksem create "$S" --gpus
	printf '%s\n' "create $S --gpus --rotate" "drain $S 2" "create $S.other --limit 1" >conf
	expect 0 ksem apply conf
	contains "$err" 'jobs wait'
	refuses 75 'not been found yet' ksem run -n "$S" true
	start exec ksem run -q --need 20G "$S" printenv CUDA_VISIBLE_DEVICES
	ok ksem set "$S.other" --limit 2
	three_cards
	ok ksem apply --gpus conf
	finish "$job" 0
	contains "$A $B $C" "${out:-nothing}"
	shows "$S.other" limit 2
	cards
	expect 0 ksem apply conf
	prints $'free\nfree\ndrained' ksem slots -rno state "$S"
}

# amd_node NUMBER SIMD_COUNT UNIQUE_ID BYTES
amd_node() {
	local node=class/kfd/kfd/topology/nodes/$1

	mkdir -p "$node/mem_banks/0"
	printf '%s\n' "simd_count $2" "drm_render_minor $((127 + $1))" "unique_id $3" >"$node/properties"
	printf '%s\n' 'heap_type 1' "size_in_bytes $4" >"$node/mem_banks/0/properties"
}

with_amd() {
	unshare -m sh -ec 'mount --bind class /sys/class; exec "$@"' sh "$@"
}

test_amd_cards_are_found() {
	local told=(sh -c 'echo $ROCR_VISIBLE_DEVICES $KSEM_SLOTS ${HIP_VISIBLE_DEVICES-unset}')

	amd_node 0 0 0 $((512 * G))
	amd_node 1 1216 16045690984833335023 $((192 * G))
	amd_node 2 192 0 $((24 * G))
	ok with_amd ksem create "$S" --vendor amd
	shows "$S" slots,size '0,1 192G,24G'
	prints '1 1 unset' with_amd ksem run "$S" "${told[@]}"
	HIP_VISIBLE_DEVICES=0 prints 'GPU-deadbeefdeadbeef 0 unset' with_amd ksem run "$S" "${told[@]}"
}

test_the_owners_data_sets_no_other_variable() {
	PYTHONPATH=$KSEM_TOP/build/python/site ok /usr/bin/python3 -c 'import ksem, sys
for n, data in enumerate(["gpus LD_PRELOAD 0=GPU-a", "gpus nvidia 0=GPU-a,1"]):
    ksem.Semaphore(f"{sys.argv[1]}.{n}", slots=[0], data=data, permanent=True)' "$S"
	ok ksem run "$S.0,$S.1" env
	[[ $out != *GPU-a* ]] || fail "the data reached the job: $out"
}

test_the_pages_recipes() {
	three_cards
	program train 'echo $KSEM_SLOTS $XLA_CLIENT_MEM_FRACTION'
	program vllm 'echo $CUDA_VISIBLE_DEVICES "$@"'
	cp train infer
	cp train big
	recipe '' gpu
	ok sh -e 1
	ok as "$ALICE" sh -e 2
	contains "$out" $'2\n2\n0,1\n'
	rm 1 2
	recipe 'PyTorch, JAX and vLLM' gpu
	printf '%s\n' 'class cuda:' '    device_count = lambda: 1' \
		'    set_per_process_memory_fraction = print' >torch.py
	prints '0.83374 0' as "$ALICE" ksem run --need 20G "$S" /usr/bin/python3 -S 1
	prints '2 0.833740' as "$ALICE" sh 2
	prints '2 serve my-model --gpu-memory-utilization 0.833740' as "$ALICE" sh 3
}

test_a_card_that_others_use_is_drained_meanwhile() {
	three_cards
	ok ksem create "$S" --gpus
	recipe 'A card that others use' gpu
	ok ksem drain "$S" 0 --note 'fan broken'
	hold "$S"
	printf '%s\n' "$B, $$" "$C, $job" >apps
	ok sh 1
	ok sh 1
	prints $'drained\ndrained\nheld' ksem slots -rno state "$S"
	: >apps
	ok sh 1
	prints $'drained\nfree\nheld' ksem slots -rno state "$S"
}

run_tests "$@"
