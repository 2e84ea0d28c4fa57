# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Upgrading 1.1.0 while it is in use, by the steps of debian/changelog and docs/install.md.
# Part of `inspect`.

STORED=$KSEM_TOP/selftests/command
RULE=/etc/udev/rules.d/99-closed.rules

old_counts_are() {
	[ "$(/srv/test/old-ksem list -rno held,waiters "$1")" = "$2 $3" ]
}

# job UNIT ARGUMENT..: a service as the manual has them.
job() {
	printf '%s\n' '[Unit]' Requires=ksem.service After=ksem.service \
		'[Service]' "ExecStart=ksem run ${*:2}" >"/run/systemd/system/$1.service"
	systemctl start "$1"
}

# put_to_use RELEASE NAME:LIMIT GATE: with the stored file of that release, and the lines on
# standard input.
put_to_use() {
	[ "$(</sys/module/ksem/version)" = 1.1.0 ]
	cp /usr/bin/ksem /srv/test/old-ksem
	cat "$STORED/$1.conf" - >/etc/ksem.conf
	cp /etc/ksem.conf /srv/test/stored.conf
	systemctl reload ksem
	systemctl enable --now ksem-watch
	job holder "$2" sleep infinity
	soon old_counts_are "${2%:*}" "${2#*:}" 0
	job waiter "$2" touch /run/served
	soon old_counts_are "${2%:*}" "${2#*:}" 1
	systemd-run -u opener sh -c "exec sleep infinity <$3"
	soon old_counts_are port 1 0
}

# A gate with a node of its own. It is also bound to another path, and the real node is closed.
use_format_1() {
	put_to_use 1.0.0 NAME.build:3 /dev/ksem-gate/port <<-EOF
		create port --limit 1 --group dialout
		gate add port port /dev/ttyS1
		create covered --limit 1
		gate add covered covered /dev/full --in-place
	EOF
	touch /dev/modem
	mount --bind /dev/ksem-gate/port /dev/modem
	echo 'KERNEL=="ttyS1", GROUP="root", MODE="0600"' >$RULE
	chown root: /dev/ttyS1
	chmod 600 /dev/ttyS1
}

use_format_2() {
	put_to_use 1.1.0 NAME.plain:2 /dev/ttyS1 <<-EOF
		create port --limit 1 --group dialout
		gate add port port /dev/ttyS1 --in-place --block always --share session
	EOF
}

main_pids() {
	systemctl show -P MainPID holder waiter opener ksem-watch
}

# With no terminal, a question would make it fail.
apt_upgrades() {
	local before

	before=$(main_pids)
	DEBIAN_FRONTEND=noninteractive apt-get install "$KSEM_TOP"/build/deb/*.deb </dev/null
	[ "$(main_pids)" = "$before" ]
	systemctl is-active ksem
	grep -x ksem-dkms /run/reboot-required.pkgs
	[ "$(dkms status | cut -d, -f1)" = "ksem/$(dpkg-query -Wf '${Version}' ksem)" ]
}

old_module_serves_on() {
	empty eval 'ksem run -n port echo ran 2>/run/refusal || :'
	grep 'older than 2.0; reboot' /run/refusal
	systemctl stop holder opener
	soon test -e /run/served
}

# The changelog's steps for gates with nodes of their own.
undo_old_gates() {
	local trigger

	umount /dev/modem
	rm $RULE
	trigger=$(tr -s ' \n' ' ' <"$KSEM_TOP/debian/changelog" | grep -o 'udevadm trigger[^"]*DEVICE')
	${trigger/DEVICE//dev/ttyS1}
	udevadm settle
	[ "$(stat -c '%U %G %a' /dev/ttyS1)" = 'root dialout 660' ]
}

# in_effect RELEASE
in_effect() {
	[ "$(</sys/module/ksem/version)" = "$(dpkg-query -Wf '${Version}' ksem)" ]
	systemctl is-active ksem
	cmp /etc/ksem.conf /srv/test/stored.conf
	empty find /etc -name 'ksem.conf.*'
	empty ksem apply --dry-run
	{
		ksem list -rno name,limit,free,slots,per_slot,owner,group,mode,max_waiters,unowned,options
		ksem gate list -rno gate,name,device,block,share,timeout,slot
	} | sed -n 's/ *$//; /NAME/p' | diff "$STORED/$1.list" -
	[ "$(ksem gate list -rno in_force | uniq)" = yes ]
	[ "$(as alice sh -c 'exec 3</dev/ttyS1; ksem who -rno user port')" = alice ]
	python3 -c 'import ksem; assert ksem.info("port").limit == 1'
}

purge_after_upgrade() {
	mv /etc/dkms/ksem.conf /run/dkms.conf
	purge
}

# The other boots have their packages from before the system was up.
installs_afresh() {
	umount -a -t ksem
	rmmod ksem
	cp /run/dkms.conf /etc/dkms/ksem.conf
	apt-get install "$KSEM_TOP"/build/deb/*.deb </dev/null
	systemctl is-active ksem
	as bob ksem run --limit 1 first true
}

check_reload() {
	check "reload: 1.1.0 is in use with a file of format 1" use_format_1
	check "reload: apt upgrades it, asks nothing and ends no job" apt_upgrades
	check "reload: the old module serves its waiters, and the command says to reboot" old_module_serves_on
	check "reload: the changelog's steps open the real node again" undo_old_gates
	check "reload: the manual's commands replace the module" reload_module
	check "reload: the file is unchanged, and every line in effect" in_effect 1.0.0
	check "reload: purging leaves nothing of either release" purge_after_upgrade
	check "reload: installing on a running system starts the service" installs_afresh
}

check_reboot() {
	check "reboot: 1.1.0 is in use with a file of format 2" use_format_2
	check "reboot: apt upgrades it, asks nothing and ends no job" apt_upgrades
}

check_rebooted() {
	check "reboot: the file is unchanged, and every line in effect" in_effect 1.1.0
	check "reboot: ksem-watch is still on" systemctl is-active ksem-watch
}
