// A read-only view of a Jansson value. A missing member or a wrong type throws, which fails the
// test; so a misspelt key cannot pass for zero.
#ifndef VS_TESTS_HARNESS_JSON_HPP
#define VS_TESTS_HARNESS_JSON_HPP

#include <memory>
#include <ostream>
#include <string>
#include <vector>

struct json_t;

namespace vs
{

class Json
{
      public:
	static Json parse(const std::string &text);

	Json operator[](const std::string &key) const;
	Json at(size_t index) const;
	bool has(const std::string &key) const;
	bool is_null() const;
	size_t size() const;

	std::string str() const;
	long long num() const; // also of true and false
	std::vector<Json> items() const;
	std::vector<long long> nums() const;
	std::string dump() const;

      private:
	explicit Json(json_t *borrowed);
	void require(bool holds, const std::string &what) const;

	std::shared_ptr<json_t> value;
};

std::ostream &operator<<(std::ostream &stream, const Json &json);

} // namespace vs

#endif
