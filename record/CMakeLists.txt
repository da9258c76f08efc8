add_library(vs_scratch STATIC lttng/calibration.c lttng/recovery.c lttng/scratch.c lttng/sizes.c
            lttng/state.c support.c)
target_link_libraries(vs_scratch PUBLIC vs_format vs_journal)

add_library(vs_record STATIC auto.c host.c identify.c losses.c output.c record.c space.c
            lttng/tracing.c
            cluster/cluster.c cluster/election.c cluster/lead.c cluster/meeting.c cluster/member.c
            cluster/members.c cluster/peers.c cluster/snapshot.c
            job/capture.c job/command.c job/counters.c job/descendants.c job/environment.c job/hang.c
            job/job.c job/last_calls.c job/parent.c job/ranks.c job/watch.c job/witness.c
            job/mappings.c job/side_channels.c job/spinners.c job/survey.c job/tasks.c job/threads.c
            job/launched.c job/totals.c job/unrecorded.c job/verdicts.c
            stacks/arguments.c stacks/calls.c stacks/expressions.c stacks/refusals.c stacks/report.c
            stacks/samples.c stacks/series.c stacks/stops.c stacks/target.c stacks/unwind.c
            attach/attach.c attach/devices.c attach/slurm.c)
target_link_libraries(vs_record PUBLIC vs_scratch PRIVATE vs_python PkgConfig::LIBDW PkgConfig::NETLINK
                      PkgConfig::ZLIB Threads::Threads)
vs_sanitize(vs_record)

add_executable(verbscope-collector lttng/bound.c lttng/collector.c lttng/drainers.c lttng/streams.c)
target_link_libraries(verbscope-collector PRIVATE vs_scratch)
vs_install_private(verbscope-collector)

add_executable(verbscope-drainer lttng/daemon.c lttng/drain.c lttng/drainer.c lttng/retention.c
               lttng/rings.c lttng/session.c lttng/upkeep.c lttng/user.c)
target_link_libraries(verbscope-drainer PRIVATE vs_scratch PkgConfig::LTTNG_CTL ${CMAKE_DL_LIBS})
vs_install_private(verbscope-drainer)

# The daemons load it too, so it must not bring liblttng-ust itself.
add_library(verbscope-clock MODULE lttng/clock_plugin.c)
target_include_directories(verbscope-clock SYSTEM PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
target_link_libraries(verbscope-clock PRIVATE vs_journal ${pkgcfg_lib_LTTNG_UST_lttng-ust-common})
vs_install_private(verbscope-clock)

add_dependencies(vs_record verbscope-clock verbscope-collector verbscope-drainer verbscope-provider)
