/* cutil's lower-case checks. Unlike the upper-case ones, they are expressions. */
#ifndef KERNTIME_COMPAT_CUTIL_INLINE_H
#define KERNTIME_COMPAT_CUTIL_INLINE_H

#include "cutil.h"

#define cutilCheckError(call) kerntime_cut_require((call) == CUTTrue, #call, __FILE__, __LINE__)
#define cutilSafeMalloc(call) kerntime_cut_require(!!(call), #call, __FILE__, __LINE__)
#define cutilDrvSafeCall(call) kerntime_cut_require((call) == 0, #call, __FILE__, __LINE__)
#define cutilDrvSafeCallNoSync(call) cutilDrvSafeCall(call)
#define cufftSafeCall(call) cutilDrvSafeCall(call)
#define cutilExit(argc, argv) ((void)(argc), (void)(argv), exit(EXIT_SUCCESS))

#ifdef CUDART_VERSION
#define cutilSafeCall(...) kerntime_cut_check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define cutilSafeCallNoSync(...) cutilSafeCall(__VA_ARGS__)
#define cutilSafeThreadSync() cutilSafeCall(cudaDeviceSynchronize())
#define cutilCheckMsg(message) kerntime_cut_check_last(message, __FILE__, __LINE__)
#define cutilCheckMsgAndSync(message) (cutilCheckMsg(message), cutilSafeThreadSync())
#define cutilDeviceSynchronize cudaDeviceSynchronize
#define cutilDeviceReset cudaDeviceReset
#endif

#endif
