using Microsoft.AspNetCore.Mvc;

namespace Web;

[ApiController]
[Route("api/[controller]")]
public class UsersController : ControllerBase
{
    [HttpGet("{name}/posts/{post:int}")]
    public async Task<string> Post(string name, int post)
    {
        await Task.Yield();
        return $"{name} {post}";
    }
}
