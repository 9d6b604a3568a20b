#pragma once

// The little of HDF5's C API that results and checkpoints share.

#include <hdf5.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "hdf5_handle.hpp"

namespace nlpinn::store {

/// A failed call of HDF5, or content that is not what was written.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws FormatError, with the innermost cause that HDF5 recorded, if the status is negative.
void check(std::int64_t status);

/// Throws if the call that gave the identifier failed.
class Handle : public Hdf5Handle {
 public:
  explicit Handle(hid_t id) : Hdf5Handle(id) { check(id); }
};

/// The properties with which every file is opened. It also stops HDF5 from printing its errors.
Handle file_access();

template <class Number>
hid_t native_type() {
  if constexpr (std::is_same_v<Number, double>)
    return H5T_NATIVE_DOUBLE;
  else if constexpr (std::is_same_v<Number, std::int64_t>)
    return H5T_NATIVE_INT64;
  else if constexpr (std::is_same_v<Number, std::uint64_t>)
    return H5T_NATIVE_UINT64;
  else if constexpr (std::is_same_v<Number, bool>)
    return H5T_NATIVE_UINT8;
  else {
    static_assert(std::is_same_v<Number, int>);
    return H5T_NATIVE_INT;
  }
}

}  // namespace nlpinn::store
