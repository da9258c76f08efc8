#include "tests/harness/json.hpp"

#include <jansson.h>
#include <stdexcept>

namespace vs
{

constexpr size_t QUOTED_LENGTH = 2000;

Json::Json(json_t *borrowed) : value(json_incref(borrowed), json_decref)
{
}

Json Json::parse(const std::string &text)
{
	json_error_t error;
	std::shared_ptr<json_t> root(json_loadb(text.data(), text.size(), 0, &error), json_decref);

	if (!root)
		throw std::runtime_error(std::string("not JSON (") + error.text +
					 "): " + text.substr(0, QUOTED_LENGTH));
	return Json(root.get());
}

void Json::require(bool holds, const std::string &what) const
{
	if (!holds)
		throw std::runtime_error("expected " + what + ": " +
					 dump().substr(0, QUOTED_LENGTH));
}

Json Json::operator[](const std::string &key) const
{
	require(has(key), "a member " + key);
	return Json(json_object_get(value.get(), key.c_str()));
}

Json Json::at(size_t index) const
{
	require(index < size(), "an item " + std::to_string(index));
	return Json(json_array_get(value.get(), index));
}

bool Json::has(const std::string &key) const
{
	return json_object_get(value.get(), key.c_str());
}

bool Json::is_null() const
{
	return json_is_null(value.get());
}

size_t Json::size() const
{
	require(json_is_array(value.get()), "an array");
	return json_array_size(value.get());
}

std::string Json::str() const
{
	require(json_is_string(value.get()), "a string");
	return json_string_value(value.get());
}

long long Json::num() const
{
	if (json_is_boolean(value.get()))
		return json_is_true(value.get());
	require(json_is_integer(value.get()), "an integer");
	return json_integer_value(value.get());
}

std::vector<Json> Json::items() const
{
	std::vector<Json> all;

	for (size_t i = 0; i < size(); i++)
		all.push_back(at(i));
	return all;
}

std::vector<long long> Json::nums() const
{
	std::vector<long long> all;

	for (const Json &item : items())
		all.push_back(item.num());
	return all;
}

std::string Json::dump() const
{
	std::unique_ptr<char, void (*)(void *)> text(json_dumps(value.get(), JSON_ENCODE_ANY),
						     free);

	return text.get();
}

std::ostream &operator<<(std::ostream &stream, const Json &json)
{
	return stream << json.dump();
}

} // namespace vs
