#include "tests/unit/job.hpp"

#include <cstdarg>
#include <utility>

namespace vs
{

constexpr int NO_ROOT = INT32_MIN + 3;

std::string format(const char *pattern, ...) // NOLINT(cert-dcl50-cpp): for the format check
{
	char text[1024];
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(text, sizeof(text), pattern, arguments);
	va_end(arguments);
	return text;
}

Call send(int to, int tag, const std::string &more)
{
	return { format("mpi_send function=MPI_Send site=1 comm=1 peer=%d tag=%d count=4 "
			"type_size=1 ",
			to, tag) +
			 more,
		 "" };
}

Call recv(int from, int tag, const std::string &more)
{
	return { format("mpi_recv function=MPI_Recv site=2 comm=1 peer=%d tag=%d count=4 "
			"type_size=1 ",
			from, tag) +
			 more,
		 format("source=%d tag=%d", from, tag) };
}

Call collective(const std::string &function, const std::string &more)
{
	return { format("mpi_collective function=%s site=3 comm=1 root=%d send_bytes=-1 "
			"recv_bytes=-1 ",
			function.c_str(), NO_ROOT) +
			 more,
		 "" };
}

Call other(const std::string &function)
{
	return { "mpi_enter site=4 function=" + function, "" };
}

std::string named(const Json &finding)
{
	std::string text = finding["kind"].str();
	const char *separator = " ";

	if (!finding["reason"].is_null())
		text += "/" + finding["reason"].str();
	for (long long rank : finding["ranks"].nums())
		text += std::exchange(separator, ",") + std::to_string(rank);
	return text;
}

Job::Job(int count, bool mpi, bool threaded) : running(vs_script_new(count, 0)), ranks(count + 1)
{
	recorder("record_start");
	for (int rank = 0; mpi && rank < count; rank++) {
		block(rank, other("MPI_Init"));
		event(rank, format("mpi_init rank=%d ranks=%d tag_ub=32767 thread_multiple=%d",
				   rank, count, threaded));
		event(rank, format("mpi_comm comm=1 rank=%d members=0,%d,1", rank, count));
		leave(rank);
	}
}

Job::~Job()
{
	if (running)
		free(vs_script_diagnose(running, -1));
}

bool Job::play(vs_script *script, const Line &line)
{
	return vs_script_event(script, line.source, line.time, line.lost, line.dropped,
			       line.text.c_str());
}

Job &Job::event(int rank, const std::string &line)
{
	Rank &own = ranks.at(rank);
	std::string head;

	own.seq += 1 + own.lost;
	head = format(" seq=%d tid=%d call=%d", own.seq, VS_FIRST_PID + rank + 1000 * own.thread,
		      own.threads[own.thread].call);
	lines.push_back({ rank, time += 1000, own.lost - own.dropped, own.dropped, line + head });
	if (!play(running, lines.back()))
		throw std::invalid_argument("not in the schema: " + line);
	own.lost = own.dropped = 0;
	return *this;
}

Job &Job::recorder(const std::string &line)
{
	return event((int)ranks.size() - 1, line);
}

Job &Job::pass(double seconds)
{
	time += (long long)(seconds * 1e9);
	return *this;
}

Job &Job::lose(int rank, int events)
{
	ranks[rank].lost += events;
	return *this;
}

Job &Job::drop(int rank, int events)
{
	ranks[rank].dropped += events;
	return lose(rank, events);
}

Job &Job::on_thread(int rank, int thread)
{
	ranks[rank].thread = thread;
	return *this;
}

Job &Job::block(int rank, const Call &call)
{
	Rank &own = ranks[rank];
	std::string line = call.event;

	own.threads[own.thread] = { own.seq + own.lost + 1, call.result };
	if (contains(line, "mpi_collective")) {
		int comm = std::stoi(line.substr(line.rfind("comm=") + 5));

		line += format(" coll_seq=%d", ++own.collectives[comm]);
	}
	return event(rank, line);
}

Job &Job::leave(int rank, const std::string &exit)
{
	Thread &thread = ranks[rank].threads[ranks[rank].thread];

	if (!thread.result.empty())
		event(rank, format("mpi_done op=%d ", thread.call) + thread.result);
	event(rank, "mpi_exit " + exit);
	thread = {};
	return *this;
}

Job &Job::call(int rank, const Call &call)
{
	return block(rank, call).leave(rank);
}

Job &Job::all(const Call &call)
{
	for (size_t rank = 0; rank + 1 < ranks.size(); rank++)
		block((int)rank, call);
	for (size_t rank = 0; rank + 1 < ranks.size(); rank++)
		leave((int)rank);
	return *this;
}

int Job::start(int rank, const Call &call)
{
	std::string function = contains(call.event, "mpi_send") ? "MPI_Isend" : "MPI_Irecv";
	int request = block(rank, { call.event + " function=" + function, "" }).ranks[rank].seq;

	leave(rank);
	return request;
}

Job &Job::wait(int rank, const std::string &function, const std::vector<int> &requests)
{
	std::string line = "mpi_wait site=5 function=" + function + " ops=";

	for (int request : requests)
		line += format("%d,", request);
	return block(rank, { line, "" });
}

Job &Job::duplicate(int comm)
{
	int count = (int)ranks.size() - 1;

	for (int rank = 0; rank < count; rank++)
		block(rank, collective("MPI_Comm_dup"));
	for (int rank = 0; rank < count; rank++)
		event(rank, format("mpi_comm comm=%d parent=1 parent_seq=%d rank=%d members=0,%d,1",
				   comm, ranks[rank].collectives[WORLD], rank, count))
			.leave(rank);
	return *this;
}

Job &Job::split(int comm, const std::vector<std::vector<int>> &groups)
{
	for (size_t rank = 0; rank + 1 < ranks.size(); rank++)
		block((int)rank, collective("MPI_Comm_split"));
	for (const std::vector<int> &group : groups) {
		std::string members;
		int place = 0;

		for (int rank : group)
			members += format("%d,1,1,", rank);
		for (int rank : group)
			event(rank,
			      format("mpi_comm comm=%d parent=1 parent_seq=%d rank=%d members=",
				     comm, ranks[rank].collectives[WORLD], place++) +
				      members)
				.leave(rank);
	}
	return *this;
}

Job &Job::finalize(int rank)
{
	return block(rank, other("MPI_Finalize"));
}

Job &Job::ends(int rank, const std::string &how)
{
	ranks[rank].has_ended = true;
	return recorder(format("process_end pid=%d ", VS_FIRST_PID + rank) + how);
}

Job &Job::finish()
{
	all(other("MPI_Finalize"));
	for (size_t rank = 0; rank + 1 < ranks.size(); rank++)
		event((int)rank, "process_exit how=exit").ends((int)rank, "status=0");
	return recorder("record_end");
}

Job &Job::time_out(const std::map<int, char> &states, double seconds)
{
	pass(seconds).recorder("capture trigger=timeout");
	for (int rank = 0; rank + 1 < (int)ranks.size(); rank++)
		for (const auto &[thread, unused] : ranks[rank].threads)
			if (!ranks[rank].has_ended)
				recorder(format("thread_state pid=%d thread=%d state=%d",
						VS_FIRST_PID + rank,
						VS_FIRST_PID + rank + 1000 * thread,
						states.count(rank) ? states.at(rank) : 'R'));
	recorder("job_ending trigger=timeout");
	for (int rank = 0; rank + 1 < (int)ranks.size(); rank++)
		if (!ranks[rank].has_ended)
			ends(rank, "status=15");
	return recorder("record_end");
}

Job &Job::stay_live()
{
	live = true;
	return *this;
}

long long Job::now() const
{
	return time;
}

vs_script *Job::script() const
{
	return running;
}

Json Job::diagnose(vs_script *script) const
{
	std::unique_ptr<char, decltype(&free)> text(vs_script_diagnose(script, live ? time : -1),
						    free);

	return Json::parse(text.get());
}

Json Job::verdict()
{
	if (!result)
		result = diagnose(std::exchange(running, nullptr));
	return *result;
}

Json Job::verdict_in_order(unsigned seed) const
{
	vs_script *script = vs_script_new((int)ranks.size() - 1, seed);

	for (const Line &line : lines)
		play(script, line);
	return diagnose(script);
}

std::string Job::says()
{
	std::string said = verdict()["outcome"].str();
	const char *between = ": ";
	Json shuffled = verdict_in_order(1 + (unsigned)lines.size());

	EXPECT_EQ(shuffled["findings"].dump(), verdict()["findings"].dump())
		<< "with the analyzers shuffled";
	for (const Json &finding : verdict()["findings"].items())
		said += std::exchange(between, " + ") + named(finding);
	return said;
}

std::string Job::root(const std::string &key)
{
	Json value = verdict()["findings"].at(0)[key];

	return value.dump()[0] == '"' ? value.str() : value.dump();
}

} // namespace vs
