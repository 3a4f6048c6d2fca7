#!/bin/bash
# Starts Slurm in the cluster of hosts.sh, whose folder is $1, and returns when both nodes take jobs.
set -eu
folder=$1
slurm=$folder/slurm
export SLURM_CONF=$slurm/slurm.conf PATH=$PATH:/usr/sbin
mkdir -p "$slurm/state" "$slurm/n1" "$slurm/n2"
echo CgroupPlugin=cgroup/v1 >"$slurm/cgroup.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket=$slurm/munge.socket
MailProg=/bin/true
ReturnToService=2
KillWait=2
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
StateSaveLocation=$slurm/state
SlurmctldPidFile=$slurm/controller.pid
SlurmdSpoolDir=$slurm/%n
SlurmdPidFile=$slurm/%n.pid
TmpFS=$slurm/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=n[1-2] CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
CONF

exec >"$slurm/log" 2>&1 </dev/null
mungekey --create --keyfile "$slurm/munge.key"
munged --force --socket "$slurm/munge.socket" --key-file "$slurm/munge.key" --pid-file "$slurm/munge.pid" \
  --seed-file "$slurm/munge.seed" --log-file "$slurm/munge.log"
slurmctld -D &
for node in n1 n2; do
  "$folder/ssh" $node "SLURM_CONF=$SLURM_CONF /usr/sbin/slurmd -D -N $node" &
done
until [ "$(sinfo --noheader --format '%D %t')" = "2 idle" ]; do sleep 0.1; done
