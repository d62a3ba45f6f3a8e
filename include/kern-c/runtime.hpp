// The runtime for C++17: owners that free their handles, and exceptions. runtime.h has the rules, and get() gives the
// handle for whatever is not wrapped here.
#ifndef KERN_C_RUNTIME_HPP
#define KERN_C_RUNTIME_HPP

#include "runtime.h"

#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kern::api {

class Error : public std::runtime_error {
public:
  Error(kern_status status, const std::string &message) : std::runtime_error(message), code(status) {}
  [[nodiscard]] kern_status status() const { return code; }

private:
  kern_status code;
};

inline void check(kern_status status) {
  if (status != KERN_OK)
    throw Error(status, kern_last_error());
}

namespace detail {

template <typename Handle, void (*destroy)(Handle *)>
class Owner {
public:
  [[nodiscard]] Handle *get() const { return handle.get(); }

protected:
  /// `make` takes the place for the handle last.
  template <typename Make, typename... Arguments>
  explicit Owner(Make make, Arguments... arguments) {
    Handle *made = nullptr;
    check(make(arguments..., &made));
    handle.reset(made);
  }

private:
  struct Destroy {
    void operator()(Handle *handle) const { destroy(handle); }
  };
  std::unique_ptr<Handle, Destroy> handle;
};

template <typename T>
constexpr kern_scalar scalarOf() {
  if constexpr (std::is_same_v<T, bool>)
    return KERN_BOOL;
  else if constexpr (std::is_integral_v<T>)
    return kern_scalar((std::is_signed_v<T> ? KERN_I8 : KERN_U8) + __builtin_ctz(sizeof(T)));
  else if constexpr (std::is_same_v<T, float>)
    return KERN_F32;
  else if constexpr (std::is_same_v<T, double>)
    return KERN_F64;
  else
    return KERN_RECORD;
}

} // namespace detail

/// Devices last as long as the process, so this may be copied.
class Device {
public:
  explicit Device(const std::string &name = "") { check(kern_device_find(name.c_str(), &handle)); }

  [[nodiscard]] kern_device *get() const { return handle; }
  [[nodiscard]] const kern_device_info &info() const { return *kern_device_describe(handle); }
  [[nodiscard]] const char *target() const { return kern_device_target(handle); }
  [[nodiscard]] bool supports(const std::string &feature) const {
    return kern_device_supports(handle, feature.c_str());
  }

private:
  kern_device *handle = nullptr;
};

class Stream : public detail::Owner<kern_stream, kern_stream_destroy> {
public:
  explicit Stream(Device device) : Owner(kern_stream_create, device.get()) {}
  void synchronize() const { check(kern_stream_synchronize(get())); }
};

/// Happens when the work that the stream now holds has finished.
class Event : public detail::Owner<kern_event, kern_event_destroy> {
public:
  explicit Event(const Stream &stream) : Owner(kern_event_record, stream.get()) {}

  void holdBack(const Stream &stream) const { check(kern_stream_wait_event(stream.get(), get())); }

  [[nodiscard]] double secondsSince(const Event &start) const {
    double seconds = 0;
    check(kern_event_seconds(start.get(), get(), &seconds));
    return seconds;
  }
};

/// Elements on a device, dense and in C order, not initialized. T is a number, or a struct with a record's layout.
template <typename T>
class Array : public detail::Owner<kern_buffer, kern_buffer_destroy> {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  Array(Device device, std::vector<int64_t> extents)
      : Owner(kern_buffer_create, device.get(), bytesOf(extents)), shape(std::move(extents)) {}

  [[nodiscard]] const std::vector<int64_t> &extents() const { return shape; }
  [[nodiscard]] size_t size() const { return bytesOf(shape) / sizeof(T); }
  [[nodiscard]] T *address() const { return static_cast<T *>(kern_buffer_address(get())); }

  /// Each copies size() elements. The second waits for the stream.
  void copyFrom(const Stream &stream, const T *host) {
    check(kern_copy_to_device(stream.get(), address(), host, bytesOf(shape)));
  }
  void copyTo(const Stream &stream, T *host) const {
    check(kern_copy_to_host(stream.get(), host, address(), bytesOf(shape)));
  }

  /// Both point into this object. Kernels may not write the second.
  [[nodiscard]] kern_view view() { return describe(false); }
  [[nodiscard]] kern_view view() const { return describe(true); }

private:
  static size_t bytesOf(const std::vector<int64_t> &extents) {
    size_t bytes = sizeof(T);
    for (int64_t extent : extents)
      if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
        throw Error(KERN_ERROR_LAUNCH, "an array cannot have the extent " + std::to_string(extent));
    return bytes;
  }

  [[nodiscard]] kern_view describe(bool isReadOnly) const {
    return {address(), shape.data(), nullptr, shape.size(), sizeof(T), detail::scalarOf<T>(), isReadOnly};
  }

  std::vector<int64_t> shape;
};

/// A number, a view or an array, for one launch.
class Argument {
public:
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Argument(T number) {
    if constexpr (std::is_floating_point_v<T>) {
      value.kind = KERN_ARGUMENT_FLOAT;
      value.as.f64 = number;
    } else if constexpr (std::is_signed_v<T>) {
      value.kind = KERN_ARGUMENT_SIGNED;
      value.as.i64 = number;
    } else {
      value.kind = KERN_ARGUMENT_UNSIGNED;
      value.as.u64 = number;
    }
  }
  Argument(const kern_view &view) {
    value.kind = KERN_ARGUMENT_VIEW;
    value.as.view = view;
  }
  template <typename T>
  Argument(Array<T> &array) : Argument(array.view()) {}
  template <typename T>
  Argument(const Array<T> &array) : Argument(array.view()) {}

  [[nodiscard]] const kern_argument &get() const { return value; }

private:
  kern_argument value = {};
};

class Artifact : public detail::Owner<kern_artifact, kern_artifact_destroy> {
public:
  explicit Artifact(std::string_view bytes) : Owner(kern_artifact_open, bytes.data(), bytes.size()) {}

  [[nodiscard]] size_t find(const std::string &name) const {
    size_t entry = 0;
    check(kern_artifact_find(get(), name.c_str(), &entry));
    return entry;
  }
};

class Module : public detail::Owner<kern_module, kern_module_destroy> {
public:
  Module(Device device, Artifact artifact)
      : Owner(kern_module_load, device.get(), artifact.get()), source(std::move(artifact)) {}

  [[nodiscard]] const Artifact &artifact() const { return source; }

  /// A program has no extents.
  void launch(const Stream &stream, const std::string &entry, std::initializer_list<int64_t> extents,
              const std::vector<Argument> &arguments) const {
    std::vector<kern_argument> plain;
    plain.reserve(arguments.size());
    for (const Argument &argument : arguments)
      plain.push_back(argument.get());
    check(kern_launch(stream.get(), get(), source.find(entry), extents.begin(), extents.size(), plain.data(),
                      plain.size()));
  }

private:
  Artifact source;
};

} // namespace kern::api

#endif
